/**
 * The inspector's JSON export, which docs/inspector.md describes. The keys and string values of the `Exported` types
 * are part of that format and must not change. Pitwall never reads an export, so the conversions go one way.
 */
import type {
  ClientTotals,
  ConnectionStatus,
  InjectedFault,
  RequestLogEntry,
  VehicleStatus,
} from '../../../client/types';
import type { Span } from '../../../time/span';
import type { StoredClockSegment, StoredCoverage } from '../../storage/stored-telemetry';

type ExportedState = 'live' | 'catching-up' | 'lagging' | 'car-silent' | 'connecting' | 'reconnecting' | 'refused';
type ExportedOrigin = 'live' | 'repair';
type ExportedTransport = 'sse' | 'ws';
type ExportedSource = 'relay' | 'mapache-live' | 'mapache-query';
type ExportedOutcome = 'open' | 'done' | 'closed' | 'cut' | 'failed' | 'busy' | 'refused';
type ExportedCause =
  | 'first-connect'
  | 'reconnect'
  | 'dead-stream'
  | 'lag'
  | 'wake'
  | 'subscription'
  | 'transport'
  | 'history'
  | 'gap'
  | 'possible-drop'
  | 'follow-up'
  | 'ask-again';

interface ExportedVehicleStatus {
  vehicle: string;
  state: ExportedState;
  detail: string;
  lagUs: number;
  replaying: boolean;
}

interface ExportedStatus {
  state: ExportedState;
  detail: string;
  vehicles: ExportedVehicleStatus[];
  warnings: string[];
  serverWindowUs: number;
}

interface ExportedFault {
  kind: 'drop' | 'stall' | 'throttle';
  durationUs: number;
  bytesPerSecond: number | undefined;
}

interface ExportedTotals {
  samples: number;
  duplicates: number;
  malformed: number;
  bytes: number;
  repairBytes: number;
}

interface ExportedSpan {
  fromUs: number;
  toUs: number;
}

interface ExportedRequest {
  id: number;
  vehicle: string;
  lane: ExportedOrigin;
  transport: ExportedTransport;
  cause: ExportedCause;
  source: ExportedSource | undefined;
  waitUs: number;
  cursorUs: number | undefined;
  asked: ExportedSpan | undefined;
  answered: boolean;
  samples: number;
  duplicates: number;
  notHeld: ExportedSpan[];
  startUs: number | undefined;
  outcome: ExportedOutcome;
  detail: string;
  received: ExportedSpan | undefined;
  firstLiveAfterUs: number | undefined;
  endUs: number | undefined;
}

export interface ExportedClock {
  vehicle: string;
  runs: StoredClockSegment[];
}

type ExportedRate = [ingestUs: number, value: number][];

export interface ExportedDiagnostics {
  format: 'pitwall-link-account';
  version: 1;
  server: string;
  nowUs: number;
  link: ExportedStatus;
  replay: boolean;
  fault: ExportedFault | undefined;
  totals: ExportedTotals | undefined;
  entries: ExportedRequest[];
  coverage: StoredCoverage[];
  clocks: ExportedClock[];
  rates: { lagMs: ExportedRate; samplesPerSecond: ExportedRate; kilobytesPerSecond: ExportedRate };
}

const EXPORTED_STATES: Record<ConnectionStatus['state'], ExportedState> = {
  live: 'live',
  'catching-up': 'catching-up',
  lagging: 'lagging',
  'car-silent': 'car-silent',
  connecting: 'connecting',
  reconnecting: 'reconnecting',
  refused: 'refused',
};

const EXPORTED_ORIGINS: Record<RequestLogEntry['origin'], ExportedOrigin> = { live: 'live', backfill: 'repair' };

const EXPORTED_TRANSPORTS: Record<RequestLogEntry['transport'], ExportedTransport> = { sse: 'sse', ws: 'ws' };

const EXPORTED_OUTCOMES: Record<RequestLogEntry['outcome'], ExportedOutcome> = {
  open: 'open',
  done: 'done',
  closed: 'closed',
  cut: 'cut',
  failed: 'failed',
  busy: 'busy',
  refused: 'refused',
};

const EXPORTED_CAUSES: Record<RequestLogEntry['reason'], ExportedCause> = {
  'first-connect': 'first-connect',
  reconnect: 'reconnect',
  'dead-stream': 'dead-stream',
  lag: 'lag',
  wake: 'wake',
  subscription: 'subscription',
  transport: 'transport',
  history: 'history',
  gap: 'gap',
  'possible-drop': 'possible-drop',
  'follow-up': 'follow-up',
  retry: 'ask-again',
};

const EXPORTED_FAULT_KINDS: Record<InjectedFault['kind'], ExportedFault['kind']> = {
  drop: 'drop',
  stall: 'stall',
  throttle: 'throttle',
};

function toExportedVehicleStatus(status: VehicleStatus): ExportedVehicleStatus {
  return {
    vehicle: status.vehicle,
    state: EXPORTED_STATES[status.state],
    detail: status.detail,
    lagUs: status.lagUs,
    replaying: status.isBackfilling,
  };
}

export function toExportedStatus(status: ConnectionStatus): ExportedStatus {
  return {
    state: EXPORTED_STATES[status.state],
    detail: status.detail,
    vehicles: status.vehicles.map(toExportedVehicleStatus),
    warnings: status.warnings,
    serverWindowUs: status.serverWindowUs,
  };
}

export function toExportedFault(fault: InjectedFault): ExportedFault {
  return {
    kind: EXPORTED_FAULT_KINDS[fault.kind],
    durationUs: fault.durationUs,
    // The inspector's controls set `bytesPerSecond` on every kind of fault.
    bytesPerSecond: 'bytesPerSecond' in fault ? fault.bytesPerSecond : undefined,
  };
}

export function toExportedTotals(totals: ClientTotals): ExportedTotals {
  return {
    samples: totals.sampleCount,
    duplicates: totals.duplicateCount,
    malformed: totals.malformedCount,
    bytes: totals.bytes,
    repairBytes: totals.backfillBytes,
  };
}

function toExportedSpan(span: Span): ExportedSpan {
  return { fromUs: span.fromUs, toUs: span.toUs };
}

export function toExportedRequest(entry: RequestLogEntry): ExportedRequest {
  return {
    id: entry.id,
    vehicle: entry.vehicle,
    lane: EXPORTED_ORIGINS[entry.origin],
    transport: EXPORTED_TRANSPORTS[entry.transport],
    cause: EXPORTED_CAUSES[entry.reason],
    source: entry.source,
    waitUs: entry.backoffUs,
    cursorUs: entry.cursorUs,
    asked: entry.requestedSpan && toExportedSpan(entry.requestedSpan),
    answered: entry.hasResponded,
    samples: entry.sampleCount,
    duplicates: entry.duplicateCount,
    notHeld: entry.unavailableSpans.map(toExportedSpan),
    startUs: entry.startUs,
    outcome: EXPORTED_OUTCOMES[entry.outcome],
    detail: entry.detail,
    received: entry.receivedSpan && toExportedSpan(entry.receivedSpan),
    firstLiveAfterUs: entry.timeToFirstLiveSampleUs,
    endUs: entry.endUs,
  };
}
