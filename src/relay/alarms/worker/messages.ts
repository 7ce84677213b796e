/** The messages between the relay and its alarm thread. Times are in relay time, except those of a `LoggedAlarm`. */

import * as v from 'valibot';
import type { AlarmRule, ChannelDefinition } from '../../../analysis/definitions';
import type { RunSetup } from '../../../analysis/setup/run-setups';
import type { LoggedAlarm } from '../../../protocol/alarms';
import type { Span } from '../../../time/span';
import { HOUR_US, MINUTE_US } from '../../../time/units';

/** How long the thread retains samples, and so how late an upload may be. */
export const RETENTION_US = 10 * MINUTE_US;
/** A vehicle's totals continue across a silence shorter than this. */
export const IDLE_TIMEOUT_US = 12 * HOUR_US;

/** The integrals of one vehicle's math channels, as an analysis snapshot. It is stored, so the keys must not change. */
export const VehicleTotalsSchema = v.object({ vehicle: v.string(), lastSampleUs: v.number(), snapshot: v.string() });

export type VehicleTotals = v.InferOutput<typeof VehicleTotalsSchema>;

/** What a new thread continues from. */
export interface InitialState {
  openAlarms: readonly LoggedAlarm[];
  totals: readonly VehicleTotals[];
}

export interface AlarmConfig {
  alarms: AlarmRule[];
  channels: ChannelDefinition[];
}

export interface SampleRows {
  names: string[];
  carUs: number[];
  ingestUs: number[];
  values: number[];
}

export interface EvaluationRequest {
  nowUs: number;
  /** Wall time minus relay time. */
  stepUs: number;
  /** Set in the first request, and when it has changed. */
  config?: AlarmConfig | undefined;
  /** In wall time. Set once they are known, in the first request and when they have changed. */
  setups?: readonly RunSetup[] | undefined;
  rowsByVehicle: Map<string, SampleRows>;
  missingSpans: Span[];
}

/** The thread replies to each request. */
export interface EvaluationResult {
  /** The alarms that are new or have changed, oldest first. They have no `acknowledgement`. */
  alarms: LoggedAlarm[];
  /** Why a rule cannot be evaluated, as sentences for the user. */
  ruleErrors: string[];
  /** The totals that are due to be stored. */
  totals: VehicleTotals[];
}
