// What a score says of a number, of survival or of several classes, as the links of `Signature` have it.
"use strict";
const linkedAnswer = (link, points, { digits, percent }) => {
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const score = sum(points);

  const along = (line) => {
    const after = link.scores.findIndex((knot) => knot > score);
    if (after <= 0) return line.at(after);
    const share = (score - link.scores[after - 1]) / (link.scores[after] - link.scores[after - 1]);
    return line[after - 1] + share * (line[after] - line[after - 1]);
  };
  // Three digits, or more where the table's values lie close together for their size.
  const short = (number) => {
    const span = Math.abs(link.values.at(-1) - link.values[0]) || Infinity;
    const more = Math.max(0, Math.ceil(Math.log10(Math.abs(number) / span)));
    return digits(Number(number.toPrecision(Math.min(3 + more, 8))));
  };

  // Each gives the three outputs, as a value and its text.
  const answers = {
    number: () => {
      const value = along(link.values);
      const bounds = link.level === null ? null : [along(link.lows), along(link.highs)];
      return [[score, digits(score)], [value, short(value)], [bounds, bounds?.map(short).join(" to ")]];
    },
    survival: () => {
      const ratio = Math.exp(link.slope * (score - link.center));
      const risks = link.hazards.map((hazard) => -Math.expm1(-hazard * ratio));
      const words = risks.map((risk, place) => `${percent(risk)} by ${link.horizons[place]}`);
      const group = link.group_names[link.cuts.filter((cut) => score >= cut).length];
      return [[score, digits(score)], [risks, words.join(", ")], [group, group]];
    },
    classes: () => {
      const scores = link.starts.map((start, place) => start + sum(points.map((n, term) => n * link.points[term][place])));
      const highest = Math.max(...scores);
      const weights = scores.map((one) => Math.exp(link.slope * (one - highest)));
      const chances = weights.map((weight) => weight / sum(weights));
      const call = scores.indexOf(highest);
      return [[scores, digits(highest)], [chances, percent(chances[call])], [link.classes[call], link.classes[call]]];
    },
  };
  return answers[link.kind]();
};
