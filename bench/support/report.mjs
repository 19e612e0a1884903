const DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** Three significant digits, and every digit of a large number. */
export const figure = (value) => (value >= 1000 ? Math.round(value).toLocaleString("en") : DIGITS.format(value));

export const verdict = (met) => (met ? "met" : "**missed**");

export const stepsLabel = (count) => `${figure(count)} steps`;

function markdown(rows) {
  const columns = Object.keys(rows[0]);
  const text = (cell) => (typeof cell === "number" ? figure(cell) : (cell ?? ""));
  const lines = [columns, ...rows.map((row) => columns.map((column) => text(row[column])))];
  const widths = columns.map((_, at) => Math.max(3, ...lines.map((line) => line[at].length)));
  lines.splice(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  return lines.map((line) => `| ${line.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |`).join("\n");
}

const HOLDS = { "≤": (a, b) => a <= b, "≥": (a, b) => a >= b, "<": (a, b) => a < b };

/** Collects what the parts measure, and prints it as Markdown. */
export class Report {
  targets = [];
  tables = {};
  samples = {};

  /** `goal` bounds `ratio`, as in `["≤", 2]`. A row without one only informs. */
  target(measure, { ours, other, against, unit, goal, ratio = ours / other }) {
    const met = goal && HOLDS[goal[0]](ratio, goal[1]);
    this.targets.push({ measure, ours, other, against, unit, ratio, goal, met });
  }

  table(title, rows) {
    this.tables[title] = rows;
  }

  toString() {
    const targets = this.targets.map(({ measure, ours, other, against, unit, ratio, goal, met }) => ({
      Measure: measure,
      runledger: `${figure(ours)} ${unit}`,
      "Compared with": `${figure(other)} ${unit}, ${against}`,
      Ratio: ratio < 0.1 ? ratio.toPrecision(2) : ratio.toFixed(2),
      Target: goal?.join(" "),
      Result: goal && verdict(met),
    }));
    return Object.entries({ Targets: targets, ...this.tables })
      .filter(([, rows]) => rows.length > 0)
      .map(([title, rows]) => `### ${title}\n\n${markdown(rows)}`)
      .join("\n\n");
  }
}
