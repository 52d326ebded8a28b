// What `html.rs` puts in the page.

interface PageData {
  flames: FlameData[];
  timeline: TimelineData;
  tables: TableData[];
}

interface FlameData {
  title: string;
  hint: string;
  unitNs: number | null;
  labels: [name: string, module: string | null, category: number][];
  nodes: [depth: number, label: number, weight: number][];
}

interface FlameNode {
  name: string;
  module: string | null;
  category: number;
  weight: number;
  depth: number;
  parent: FlameNode | undefined;
  children: FlameNode[];
}

type Bar = [start: number, end: number, label: number, count: number, filled: number];

interface TimelineData {
  hint: string;
  fromNs: number;
  toNs: number;
  labels: [name: string, category: number][];
  tracks: [name: string, lanes: Bar[][]][];
}

interface TableData {
  title: string;
  headings: string[];
  rows: { name: string; short?: string; note: string; cells: [value: number | null, text: string][] }[];
}
