// From what was typed to values on the signature's scale, with the spellings that `predict` takes.
"use strict";

function readerOf({ terms, reading, spellings, slack }) {
  const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
  const FAR = 10; // times beyond the usual range, for one abundance to deserve a second look
  const FEWEST_FOR_A_UNIT = 3; // values that must lie to one side before the unit is doubted
  const whole = (pattern) => new RegExp(`^(?:${pattern})$`, "i");
  const [lowWords, underALimit, mayBeThousands] = ["lowWords", "underALimit", "mayBeThousands"].map((key) => whole(spellings[key]));
  const isAbundance = (term) => reading.unit !== "other" && !term.clinical;
  const tidy = (text) => text.trim().replaceAll("−", "-");

  // Throws the words for the user.
  const numberOf = (text) => {
    if (mayBeThousands.test(text.replace(/^[+-]/, ""))) throw `Write ${text} as ${text.replace(",", "")} or as ${text.replace(",", ".")}.`;
    const number = NUMBER.test(text) ? Number(text.replace(",", ".")) : NaN;
    if (!Number.isFinite(number)) throw "Each value should be a number, such as 0.25, or NA.";
    return number;
  };

  // For <0.1 half of the limit, and for n.d. 0; null for other text.
  const lowValueOf = (text) => {
    if (lowWords.test(text)) return 0;
    const found = underALimit.exec(text);
    if (!found) return null;
    const limit = numberOf(found[1]);
    return Math.min(limit / 2, limit);
  };

  const fractionOf = (number, isPercent, totalText) => {
    if (number < 0) throw "An abundance cannot be negative.";
    // Rounded as `predict` does, so that 0.07% is not above a cut at 0.0007.
    if (isPercent) return Math.round((number / 100) * 1e15) / 1e15;
    if (reading.unit === "fractions" || number === 0) return number;
    const total = totalText ? numberOf(totalText) : 0;
    if (total <= 0) throw "Type the sample’s total, or end each value in %.";
    return number / total;
  };

  // null for a blank.
  const valueOf = (text, term, totalText) => {
    if (spellings.gaps.includes(text)) return null;
    const hasPercentSign = text.endsWith("%");
    if (hasPercentSign && !isAbundance(term)) throw "Leave out the %: this value is in the units of the training table.";
    const bare = hasPercentSign ? text.slice(0, -1).trim() : text;
    const low = lowValueOf(bare);
    if (low !== null && term.low !== null) return term.low;
    const number = low ?? numberOf(bare);
    if (!term.clinical && reading.blank_codes.includes(number)) return null;
    if (!isAbundance(term)) return number;
    return fractionOf(number, hasPercentSign || reading.unit === "percentages", totalText);
  };

  // 1 above the usual range by this factor, -1 under it, else 0.
  const sideOf = (x, { usual }, factor) => {
    if (!usual || !x) return 0;
    if (x > usual[1] * factor) return 1;
    return x < usual[0] / factor ? -1 : 0;
  };

  // `x` is what the formula takes. A value that `isFar` gives no call, and one that `isUnusual` a warning.
  const fieldOf = (text, term, totalText) => {
    try {
      const given = valueOf(text, term, totalText);
      const isBlank = given === null;
      const isCode = term.codes.includes(given);
      const x = isBlank || isCode ? term.fill : given;
      if (x === null) throw "This signature has no value to fill a blank with.";
      const isBeyond = !isBlank && term.limits !== null && (x < term.limits[0] || x > term.limits[1]);
      const isUnusual = sideOf(given, term, FAR) !== 0;
      return { x, given, isBlank, isFar: isCode || isBeyond, isUnusual };
    } catch (problem) {
      if (typeof problem !== "string") throw problem;
      return { problem, isBlank: !text };
    }
  };

  const overTheWhole = (fields) => {
    const shares = fields.filter((_, place) => isAbundance(terms[place])).map(({ given }) => given ?? 0);
    if (shares.reduce((sum, share) => sum + share, 0) <= slack) return "";
    const all = { fractions: "1", percentages: "100%", counts: "the sample’s total" }[reading.unit];
    return `The values add up to more than ${all}. Check their unit.`;
  };

  // One taxon may bloom, but half of them do not leave their range together.
  const isInAnotherUnit = (fields) => {
    const sides = fields.flatMap(({ given }, place) => (given && terms[place].usual ? [sideOf(given, terms[place], 1)] : []));
    const most = Math.max(...[1, -1].map((side) => sides.filter((one) => one === side).length));
    return most >= FEWEST_FOR_A_UNIT && 2 * most >= sides.length;
  };

  return (texts, totalText) => {
    const fields = texts.map((text, place) => fieldOf(tidy(text), terms[place], tidy(totalText)));
    const problem = fields.find((field) => field.problem)?.problem ?? overTheWhole(fields);
    return { fields, problem, isInAnotherUnit: isInAnotherUnit(fields) };
  };
}
