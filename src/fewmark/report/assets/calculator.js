// One sample's score, probability and call, by the same arithmetic as `Signature`.
"use strict";
(() => {
  const panel = document.getElementById("calculator");
  if (!panel) return;
  const signature = JSON.parse(panel.querySelector("script").textContent);
  const rows = signature.terms.map((_, place) => panel.querySelector(`[data-term="${place}"]`));
  const inputs = rows.map((row) => row.querySelector("input, select"));
  const total = document.getElementById("total");
  const answer = panel.querySelector(".answer");
  const read = readerOf(signature);
  const UNDECIDED = 2;

  const stepOf = (x, { edges }) => edges.filter((edge) => x > edge).length;
  const transforms = {
    raw: (x) => x,
    log: (x, { epsilon }) => Math.log(Math.max(x, epsilon) / epsilon),
    zscore: (x, { mean, sd }) => (x - mean) / sd,
    steps: (x, transform) => transform.levels[stepOf(x, transform)],
  };

  const pointsOf = (x, { transform, coefficient }) =>
    (signature.is_ratio ? 1 : coefficient) * transforms[transform.kind](x, transform);

  const scoreOf = (points) => {
    let [above, below] = [0, 0];
    signature.terms.forEach(({ coefficient }, place) => {
      if (signature.is_ratio && coefficient < 0) below += points[place];
      else above += points[place];
    });
    return signature.is_ratio ? above / (below + signature.epsilon) : above;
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

  const digits = (number) => String(Number(number.toPrecision(8))).replace(/^-/, "−");
  const percent = (share) => (share < 0.0005 ? "<0.1%" : share >= 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`);
  const called = (call) => {
    const [role, name] = [["control", "case", "undecided"][call], signature.class_names[call]];
    return [undefined, role, String(call)].includes(name?.toLowerCase()) ? role : `${name} (${role})`;
  };

  const put = (id, value, format) => {
    const output = document.getElementById(id);
    output.textContent = value === null ? "" : format(value);
    output.dataset.value = value ?? "";
  };

  // Why a sample has a score but no call; empty if it gets one.
  const doubtOf = ({ fields, isInAnotherUnit }) => {
    if (isInAnotherUnit) return "Half or more of the values are outside the training range, so there is no call. Check their unit.";
    if (fields.some((field) => field.isFar)) return "A value is far outside the training range, so there is no call. Check its unit.";
    return "";
  };

  const remarksOn = (fields) => {
    const nBlank = fields.filter((field) => field.isBlank).length;
    const remarks = [];
    if (fields.some((field) => field.isUnusual)) remarks.push("A marked value is far outside the training range. Check it and its unit.");
    if (nBlank) remarks.push(`${nBlank} of ${fields.length} values ${nBlank === 1 ? "is missing and was" : "are missing and were"} filled as in training.`);
    return remarks.join(" ");
  };

  // The points of each term, their score, and what the user should know. `score` is null if there is none.
  const outcomeOf = (sample) => {
    const { fields, problem } = sample;
    if (fields.every((field) => field.isBlank)) return { score: null, remark: "" };
    if (problem) return { score: null, remark: problem, isWarning: true };
    const points = fields.map(({ x }, place) => pointsOf(x, signature.terms[place]));
    const score = scoreOf(points);
    if (!Number.isFinite(score)) return { score: null, remark: "These values give no score.", isWarning: true };
    const doubt = doubtOf(sample);
    const isWarning = Boolean(doubt) || fields.some((field) => field.isUnusual);
    return { points, score, doubt, remark: doubt || remarksOn(fields), isWarning };
  };

  const showRow = (place, field, points) => {
    const steps = rows[place].querySelectorAll(".steps span");
    const taken = points && steps.length > 1 ? stepOf(field.x, signature.terms[place].transform) : -1;
    steps.forEach((step, number) => step.classList.toggle("taken", number === taken));
    rows[place].querySelector(".points output").textContent = points ? digits(points[place]) : "";
    const isMarked = !field.isBlank && Boolean(field.problem || field.isFar || field.isUnusual);
    inputs[place].setAttribute("aria-invalid", isMarked);
  };

  const showClassScores = (scores) => {
    panel.querySelectorAll(".classes output").forEach((output, place) => (output.textContent = scores ? digits(scores[place]) : ""));
  };

  const copyForPrinting = (input) => {
    if (!input.nextElementSibling?.matches(".typed")) input.after(Object.assign(document.createElement("span"), { className: "typed" }));
    input.nextElementSibling.textContent = input.selectedOptions?.[0].text ?? input.value;
  };

  const update = () => {
    panel.querySelectorAll("input, select").forEach(copyForPrinting);
    const sample = read(inputs.map((input) => input.value), total?.value ?? "");
    const { points, score, doubt, remark, isWarning = false } = outcomeOf(sample);
    sample.fields.forEach((field, place) => showRow(place, field, points));
    let [probability, call] = [null, null];
    if (doubt) call = UNDECIDED;
    else if (score !== null) [probability, call] = [probabilityOf(score), callOf(score)];
    put("score", score, digits);
    put("probability", probability, percent);
    put("call", call, called);
    const answers = signature.link && points ? linkedAnswer(signature.link, points, { digits, percent }) : [];
    answers.slice(0, doubt ? 1 : 3).forEach(([value, text], place) => put(["score", "probability", "call"][place], value, () => text));
    showClassScores(answers[0]?.[0]);
    document.getElementById("remark").textContent = remark;
    answer.classList.toggle("warning", isWarning);
  };

  for (const button of panel.querySelectorAll("[data-example]")) {
    button.addEventListener("click", () => {
      const texts = JSON.parse(button.dataset.example);
      inputs.forEach((input, place) => (input.value = texts[place] ?? ""));
      // The total and the name belonged to the last sample.
      for (const input of panel.querySelectorAll(".sample input")) input.value = "";
      update();
    });
  }

  // The answer sticks to the foot of the window, so a field that takes the focus must stop above it.
  const keepClear = () => (document.documentElement.style.scrollPaddingBottom = `${answer.offsetHeight + 24}px`);
  new ResizeObserver(keepClear).observe(answer);

  panel.addEventListener("input", update);
  addEventListener("pageshow", update); // a browser may put values back after Back or Forward
  update();
})();
