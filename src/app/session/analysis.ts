import { createStore, type StoreApi } from 'zustand/vanilla';
import type { AnalysisConfig, LapSettings } from '../../analysis/definitions';
import type { LapReference } from '../../analysis/laps/channels';
import type { AlarmSummary } from '../../analysis/results';
import type { RunSetup } from '../../analysis/setup/run-setups';
import type { VehicleAnalysis } from '../../analysis/vehicle-analysis';
import type { RunChanges } from '../../protocol/history';
import type { Definitions } from './recorded-definitions';
import type { EvictionListener } from './retention';
import type { VehicleData } from './telemetry';

/** How far a vehicle's alarm rules are behind its samples. */
export interface AlarmLag {
  /** The lag behind the newest samples in whole seconds, or 0 if it is at most 2 s. */
  lagS: number;
  /** Whether earlier samples are still being loaded or evaluated, so that the alarm log may be incomplete. */
  isCheckingHistory: boolean;
}

/**
 * One vehicle's analysis results, for React. The object is replaced when any of them changes, at most five times a
 * second.
 */
export interface AnalysisResults {
  vehicle: VehicleData;
  analysis: VehicleAnalysis;
  alarmSummaries: AlarmSummary[];
  alarmLag: AlarmLag;
  /** In vehicle time. Set while the connection is healthy and the car sends nothing. */
  silentSinceUs: number | undefined;
  /** The rules that have an error or lack data. `reason` is text for the user. */
  uncheckedRules: { name: string; reason: string }[];
  /** The math channels that lack a set-up constant. `reason` is text for the user. */
  setupProblems: { name: string; reason: string }[];
  revisions: VehicleAnalysis['revisions'];
}

/**
 * Computes a session's math channels, alarms and laps. It reads samples and coverage from the telemetry store, and
 * writes through `setDerivedSeries` and the session's analysis store.
 */
export interface AnalysisRunner extends EvictionListener {
  configure(config: AnalysisConfig): void;
  /** Acknowledges the alarm events `eventIds`. For a live session, it is stored before the call returns. */
  acknowledge(vehicle: VehicleData, eventIds: readonly string[]): void;
  /** Pins or unpins the lap that starts at `startUs`, in vehicle time. It is stored like an acknowledgement. */
  setLapPinned(vehicle: VehicleData, startUs: number, isPinned: boolean): void;
  /** Sets the reference of the lap channels for `vehicleId`, or for all vehicles if that is undefined. */
  setLapReference(vehicleId: string | undefined, reference: LapReference): void;
  /** Publishes the current results now, such as after an acknowledgement, and not at the next interval. */
  publishResults(): void;
}

/** The set-up notes of a session's runs. */
export interface SessionSetup {
  /** Sorted by time. Undefined until they have loaded. */
  runs?: readonly RunSetup[] | undefined;
  /** Why the last request for them failed. */
  error?: string | undefined;
  /** Where `saveNotes` stores them. */
  storage?: 'relay' | 'browser';
  /** Replaces the notes of `run`. Without it, starts a run of `vehicle` that has them. Undefined if they are read-only. */
  saveNotes?: ((vehicle: string, notes: string, run: RunSetup | undefined) => Promise<void>) | undefined;
}

export interface AnalysisState {
  /** Keyed by vehicle id. */
  results: ReadonlyMap<string, AnalysisResults>;
  /** True once a component reads `results`. That starts the runner even if the layout defines nothing to compute. */
  isRequested: boolean;
  /** On the live session: saves a run's notes, or queues them while the relay is unreachable. The history feature sets it. */
  saveRunNotes?: (runId: string, changes: Omit<RunChanges, 'bestLapUs'>) => Promise<void>;
  /** Undefined until a definition or a component needs it. Setting it to `{}` makes the runner load it. */
  setup?: SessionSetup;
  /** Lap settings that apply to this session in place of the layout's. */
  lapOverride: { settings: LapSettings | undefined } | undefined;
  /** What an opened recording carries. It takes precedence over the layout, and `lapOverride` over both. */
  recordedDefinitions?: Definitions | undefined;
  /** Whether the recording has definitions that are invalid, or of another version. */
  hasUnreadableDefinitions?: boolean;
}

export function createAnalysisStore(): StoreApi<AnalysisState> {
  return createStore<AnalysisState>(() => ({ results: new Map(), isRequested: false, lapOverride: undefined }));
}

/** Makes the session's runner start, and load the set-up notes. */
export function requestSetup(store: StoreApi<AnalysisState>): void {
  if (!store.getState().setup) store.setState({ isRequested: true, setup: {} });
}
