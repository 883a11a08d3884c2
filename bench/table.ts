/** Prints results as Markdown. */
export type Row = ReadonlyArray<string | number>

const cell = (value: string | number) => (typeof value === "number" ? String(Math.round(value)) : value)

export const printTable = (title: string, head: Row, rows: ReadonlyArray<Row>): void => {
  const lines = [head, head.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`)
  console.log(`\n### ${title}\n\n${lines.join("\n")}`)
}

export const times = (ratio: number): string => `${ratio.toFixed(ratio < 10 ? 2 : 1)}x`

export const goal = (text: string, met: boolean): string => `${text}: ${met ? "met" : "**missed**"}`
