// What the server's commands take and give. `sergeant contract` prints the schemas.

export type Verdict = "PASS" | "NEEDS WORK" | "BLOCK";
export type Counts = Partial<Record<"critical" | "high" | "medium" | "low" | "info", number>>;

export interface Status {
  verdict: Verdict | null;
  counts: Counts;
  mission: { id: string; mission: string; state: string } | null;
  route: { detail?: string } | null;
}

export interface Mission {
  name: string;
  title: string;
  scope: string;
}

export interface ReportLabel {
  id: string;
  mission: string;
  started: string;
  verdict: Verdict | null;
  counts: Counts;
  scope: string;
  problem: string | null;
}

export interface Where {
  /** A file or folder of the workspace that is meant. */
  uri?: string;
}

export interface WhichReport extends Where {
  id?: string;
}

interface Position {
  line: number;
  character: number;
}

export interface MissionRequest extends Where {
  mission: string;
  range?: { start: Position; end: Position };
  pr?: string;
}

export interface CenterRequest extends Where {
  theme: "light" | "dark";
  origin?: string;
  ancestors?: string[];
}

/** Each command's argument and result. */
export interface Commands {
  "sergeant.mission.start": [MissionRequest, { id: string }];
  "sergeant.mission.cancel": [{ id: string }, unknown];
  "sergeant.mission.list": [Where, Mission[]];
  "sergeant.report.list": [Where, ReportLabel[]];
  "sergeant.report.get": [WhichReport & { format: string }, unknown];
  "sergeant.commandCenter.open": [CenterRequest, { url: string }];
}
