/** What the page reads of the HTTP interface. `/openapi.json` describes all of it. */

/** A number that JavaScript's own would round. */
type Exact = { rawJSON: string };
type Numeric = number | Exact;
type Value = null | boolean | string | Numeric | Value[] | { [key: string]: Value };
type Point = Record<string, Value>;

interface JSON {
  rawJSON(text: string): Exact;
  isRawJSON(value: unknown): value is Exact;
  parse(text: string, revive: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
}

type Utterance = { conversation: string; speaker: string; addressee: string; points: Point[]; id?: Value };
type Debt = { conversation: string; debtor: string; creditor: string; action: Value; among?: string[] };
type Held = Debt & { status?: string; terms?: Value; due?: Numeric | null };
type Notice = Held & { incident?: string; outcome?: string };
type Remark = { code: string; message: string };

/** What an utterance or a timer did. */
type Effects = {
  time: Numeric;
  added: Debt[];
  deleted: Debt[];
  notices?: Notice[];
  turn: string[];
  violations?: Remark[];
  advice?: Remark[];
  gained?: Value[];
  lost?: Value[];
  timer?: Value;
  error?: string;
};

type Entry =
  | { seq: number; utterance: Utterance; step: Effects; after_seq?: undefined; update?: undefined }
  | { after_seq: number; update: Effects; seq?: undefined; utterance?: undefined; step?: undefined };

type Conversation = { conversation: string; parties: string[]; turn: string[]; status: string; last_time: Numeric };

type Move = {
  conversation: Value;
  speaker: string;
  addressee: Value;
  points: Point[];
  holes?: string[];
  types?: Record<string, { kind: string; if?: string }>;
};

type Duty = { conversation: string; to: string; act: Value; by: Numeric | null; moves: Move[] };
type Rule = { place: { file: string; line: number }; policy: string | null; doc: string | null; text: string };

type Rules = {
  relations: { name: string; arity: number; columns: string[]; kind: string; doc: string | null }[];
  rules: Rule[];
  actions: { name: string; doc: string | null; inputs: string[]; signature: string }[];
  activities: { name: string; doc: string | null; is_outermost: boolean }[];
};

type ProofNode = {
  statement: string;
  words?: string;
  holds: boolean;
  reason: string;
  utterance?: number;
  rule?: number;
  place?: { file: string; line: number };
} & { [link in "premises" | "obstacles" | "nearest" | "background"]?: number[] };

type Explanation = {
  holds: boolean;
  summary: string[];
  roots: number[];
  nodes: ProofNode[];
  rules: Rule[];
  utterances: { seq: number; utterance: Utterance }[];
};

type Identity = { agent: string | null; is_auditor: boolean; time: Numeric };

/** The parameters of an address or a request. Those that are empty are left out. */
type Fields = Record<string, string | number | null | undefined>;
type Child = Node | string | null | undefined | false | Child[];
