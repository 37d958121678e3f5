// One sample's score, probability and call, by the same arithmetic as `Signature`.
"use strict";
(() => {
  const panel = document.getElementById("calculator");
  if (!panel) return;
  const signature = JSON.parse(panel.querySelector("script").textContent);
  const rows = signature.terms.map((_, place) => panel.querySelector(`[data-term="${place}"]`));
  const inputs = rows.map((row) => row.querySelector("input, select"));
  const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
  const UNDECIDED = 2;
  const whole = signature.inPercent ? 100 : 1;
  const areFractions = signature.reading.unit !== "other";

  const stepOf = (x, { edges }) => edges.filter((edge) => x > edge).length;
  const transforms = {
    raw: (x) => x,
    log: (x, { epsilon }) => Math.log(Math.max(x, epsilon) / epsilon),
    zscore: (x, { mean, sd }) => (x - mean) / sd,
    steps: (x, transform) => transform.levels[stepOf(x, transform)],
  };

  const pointsOf = (x, { transform, coefficient }) =>
    (signature.isRatio ? 1 : coefficient) * transforms[transform.kind](x, transform);

  const scoreOf = (points) => {
    let [above, below] = [0, 0];
    signature.terms.forEach(({ coefficient }, place) => {
      if (signature.isRatio && coefficient < 0) below += points[place];
      else above += points[place];
    });
    return signature.isRatio ? above / (below + signature.epsilon) : above;
  };

  const probabilityOf = (score) => {
    if (!signature.calibration) return null;
    const { scale, intercept, slope, shift } = signature.calibration;
    const logit = intercept + slope * 2 * Math.asinh((score - scale.center) / scale.spread / 2);
    return 1 / (1 + Math.exp(-8 * Math.asinh(logit / 8) - shift));
  };

  const callOf = (score) => {
    const { threshold, interval } = signature;
    if (threshold === null) return null;
    return interval && interval[0] <= score && score <= interval[1] ? UNDECIDED : Number(score >= threshold);
  };

  // NaN for what cannot be scored.
  const read = (typed, { fill, codes, clinical }) => {
    if (!typed) return fill ?? NaN;
    const number = NUMBER.test(typed) ? Number(typed) : NaN;
    if (codes.includes(number)) return fill;
    if (clinical) return number;
    // Rounded as `predict` does, so that 0.07% is not above a cut at 0.0007.
    const x = signature.inPercent ? Math.round((number / 100) * 1e15) / 1e15 : number;
    return Number.isFinite(x) && !(areFractions && (x < 0 || x > 1)) ? x : NaN;
  };

  const isFar = (typed, { limits, codes }) => {
    const x = typed ? Number(typed) : NaN;
    return codes.includes(x) || (limits !== null && (x < limits[0] || x > limits[1]));
  };

  const digits = (number) => String(Number(number.toPrecision(8))).replace(/^-/, "−");
  const percent = (share) => (share < 0.0005 ? "<0.1%" : share >= 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`);
  const called = (call) => {
    const [role, name] = [["control", "case", "undecided"][call], signature.class_names[call]];
    return [undefined, role, String(call)].includes(name?.toLowerCase()) ? role : `${name} (${role})`;
  };

  const put = (id, value, format) => {
    const output = document.getElementById(id);
    output.textContent = value === null ? "–" : format(value);
    output.dataset.value = value ?? "";
  };

  const remark = (nBlank, isValid, isDoubted) => {
    if (nBlank === inputs.length) return "Type a value, or start from a median sample.";
    if (!isValid) return `Each value should be a number${areFractions ? ` from 0 to ${whole}` : ""}, such as 0.25.`;
    if (isDoubted) return "A value is far outside the training range, so there is no call. Check its unit.";
    return nBlank ? `${nBlank} of ${inputs.length} values are missing and were filled with the value shown in grey.` : "";
  };

  const update = () => {
    const typed = inputs
      .map((input) => input.value.trim().replaceAll("−", "-"))
      .map((text) => (signature.reading.blank_codes.includes(Number(text)) ? "" : text));
    const far = typed.map((text, place) => isFar(text, signature.terms[place]));
    const isDoubted = far.includes(true);
    const values = typed.map((text, place) => read(text, signature.terms[place]));
    const points = values.map((x, place) => pointsOf(x, signature.terms[place]));
    const nBlank = typed.filter((text) => !text).length;
    const isValid = !values.some(Number.isNaN) && Number.isFinite(scoreOf(points));
    const score = isValid && nBlank < inputs.length ? scoreOf(points) : null;
    rows.forEach((row, place) => {
      const steps = row.querySelectorAll(".steps span");
      const taken = score !== null && steps.length > 1 ? stepOf(values[place], signature.terms[place].transform) : -1;
      steps.forEach((step, number) => step.classList.toggle("taken", number === taken));
      row.querySelector(".points").textContent = score === null ? "" : digits(points[place]);
      inputs[place].setAttribute("aria-invalid", Number.isNaN(values[place]) || far[place]);
    });
    put("score", score, digits);
    put("probability", score === null || isDoubted ? null : probabilityOf(score), percent);
    put("call", score === null ? null : isDoubted ? UNDECIDED : callOf(score), called);
    document.getElementById("remark").textContent = remark(nBlank, isValid, isDoubted);
  };

  for (const button of panel.querySelectorAll("[data-example]")) {
    button.addEventListener("click", () => {
      inputs.forEach((input, place) => {
        const term = signature.terms[place];
        const value = term[button.dataset.example] ?? null;
        input.value = value === null ? "" : Number((value * (term.clinical ? 1 : whole)).toPrecision(12));
      });
      update();
    });
  }
  panel.addEventListener("input", update);
  update();
})();
