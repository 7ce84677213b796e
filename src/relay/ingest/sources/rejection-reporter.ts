import type { PayloadError } from '../../../decoders/mqtt-payload';
import type { DecodeErrorReason } from '../../../decoders/record';
import { MINOR_REJECTION_REASONS } from '../../../protocol/sources';
import type { RelayClock } from '../../clock';
import type { HistoryStore } from '../../history/history-store';
import { LIMITS_BY_ERROR, type RegistryLimitError } from '../../history/signal-registry';
import type { RelayLimits } from '../../limits';
import type { Logger } from '../../logger';
import { RejectionLog } from '../rejection-log';
import { formatExample, type SourceMonitor } from './source-monitor';

/** Why input was dropped. The set must stay small and fixed, because each value is a metric label. */
export type RejectionReason = PayloadError | DecodeErrorReason | RegistryLimitError | 'stale_retained';

/** Where a message came from. */
export interface MessageOrigin {
  monitor: SourceMonitor;
  /** The topic, or the input's address. */
  address: string;
  vehicle: string;
  /** The signals that the message is for, if they are known although it is dropped. */
  signalNames?: readonly string[] | undefined;
}

/** Reports dropped input to the metrics, the log, the source's monitor and the clients. */
export class RejectionReporter {
  readonly counts = new Map<RejectionReason, number>();
  readonly log = new RejectionLog();

  constructor(
    private readonly history: Pick<HistoryStore, 'hasVehicle'>,
    private readonly limits: RelayLimits,
    private readonly clock: RelayClock,
    private readonly logger: Logger,
  ) {}

  report(origin: MessageOrigin, reason: RejectionReason, fullCause: string, message: string, limit?: number): void {
    const nowUs = this.clock();
    const [topic, cause, example] = [formatExample(origin.address), formatExample(fullCause), formatExample(message)];
    this.counts.set(reason, (this.counts.get(reason) ?? 0) + 1);
    origin.monitor.recordRejection(reason, cause, example, nowUs);
    const summary = reason === 'skipped_field' ? 'skipped a field' : 'dropped a message';
    this.logger.warnThrottled(reason, { reason, topic, cause, example }, summary);
    if (MINOR_REJECTION_REASONS.has(reason)) return;
    const vehicle = this.history.hasVehicle(origin.vehicle) ? origin.vehicle : undefined;
    // A `bad_line` may be debug output, but damaged JSON was a message like the source's others.
    const commonNames = reason === 'not_json' || reason === 'too_large' ? origin.monitor.commonSignalNames : undefined;
    const signalNames = commonNames?.length ? commonNames : origin.signalNames;
    this.log.recordRejection({ vehicle, reason, limit, topic }, nowUs, signalNames);
  }

  reportLimit(origin: MessageOrigin, reason: RegistryLimitError, example: string): void {
    const limitName = LIMITS_BY_ERROR[reason];
    const flag = limitName.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    const limit = this.limits[limitName];
    this.report(origin, reason, `the limit of ${limit} (--${flag}) is reached`, example, limit);
  }
}
