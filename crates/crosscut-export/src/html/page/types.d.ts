// What `html.rs` puts in the page, and what the script makes of it.

interface PageData {
  flames: FlameData[];
  tables: TableData[];
}

/** With a name, this tells a function, span or command from all others. */
interface Origin {
  module: string;
  file: string | null;
  firstLine: number | null;
}

interface Named {
  name: string;
  origin: Origin;
}

interface FrameLabel extends Named {
  short?: string;
  colour: string;
}

interface FlameData {
  title: string;
  measure: string;
  hint: string;
  unitNs: number | null;
  isPartial: boolean;
  labels: FrameLabel[];
  nodes: [depth: number, label: number, weight: number, line: number | null, callLine: number | null][];
}

interface TreeNode {
  label: FrameLabel;
  weight: number;
  line: number | null;
  /** The line of its caller from which it was chiefly called. */
  callLine: number | null;
  depth: number;
  parent: TreeNode | undefined;
  children: TreeNode[];
}

/** A caller or a callee, with the weight of all those calls. */
interface Neighbour {
  label: FrameLabel;
  weight: number;
  line: number | null;
}

interface TableRow {
  name: string;
  short?: string;
  note: string;
  origin?: Origin;
  cells: [value: number | null, text: string][];
}

interface TableData {
  title: string;
  headings: string[];
  rows: TableRow[];
  allRows: number;
}

interface BarLabel {
  name: string;
  short?: string;
  colour: string;
  note: string;
  /** For a step of the critical path, the ID of the track that it is on. */
  track?: string;
}

type TrackKind = 'path' | 'device' | 'thread';

type EncodedBar = [sinceLast: number, length: number, label: number, link: number, count?: number, filled?: number, isMixed?: number];

interface Spot {
  track: string;
  startNs: number;
  endNs: number;
}

interface TimelineData {
  hints: string[];
  fromNs: number;
  toNs: number;
  labels: BarLabel[];
  groups: {
    name: string;
    isPool: boolean;
    tracks: { id: string; kind: TrackKind; name: string; rows: { name: string; bars: EncodedBar[] }[] }[];
  }[];
  examples: (Spot | null)[];
}

/** A stretch of time, in nanoseconds. */
interface Period {
  start: number;
  end: number;
}

/** One event, or several that were merged. */
interface Bar extends Period {
  label: BarLabel;
  /** What a launch and its commands have in common, or 0. */
  link: number;
  count: number;
  /** The time that its events fill. */
  filled: number;
  isMixed: boolean;
  row: Row;
}

/** Bars that are in order, and do not overlap. */
interface Row {
  name: string;
  bars: Bar[];
  track: Track;
}

interface Track {
  id: string;
  kind: TrackKind;
  name: string;
  rows: Row[];
  /** The steps of the critical path that are on it. */
  pathSteps: Bar[];
  group: Group;
}

interface Group {
  name: string;
  isOpen: boolean;
  tracks: Track[];
}

/** What one column of a row's pixels shows. */
interface Column {
  /** The bar that it is drawn as. */
  bar: Bar;
  /** How many bars reach into it. */
  bars: number;
  /** The part of its time that they fill. */
  share: number;
}
