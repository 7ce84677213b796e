import type { AlarmProgress } from '../../analysis/results';
import { SECOND_US } from '../../time/units';
import type { AlarmLag } from '../session/analysis';

/** A longer lag is reported to the user. */
const MAX_LAG_US = 2 * SECOND_US;

/** The samples that have yet to reach the store. */
interface DeliveryState {
  /** How late the newest samples are. */
  delayUs: number;
  isLoadingHistory: boolean;
}

/** Measures how far one vehicle's alarm rules are behind. All times are on the shared axis. */
export class AlarmLagMeter {
  /** The time up to which the rules have evaluated the recent samples. */
  private recentCheckedUs: number | undefined;
  /** When the rules last had no sample at all to evaluate, and none was being loaded. */
  private historyCheckedUs = Number.NEGATIVE_INFINITY;

  /** Records the outcome of a time slice. */
  recordProgress(progress: AlarmProgress, nowUs: number, { delayUs, isLoadingHistory }: DeliveryState): void {
    if (progress !== 'behind' || this.recentCheckedUs === undefined) this.recentCheckedUs = nowUs - delayUs;
    if (progress === 'complete' && !isLoadingHistory) this.historyCheckedUs = nowUs;
  }

  getLag(nowUs: number): AlarmLag {
    const lagUs = nowUs - (this.recentCheckedUs ?? nowUs);
    return {
      lagS: lagUs > MAX_LAG_US ? Math.round(lagUs / SECOND_US) : 0,
      isCheckingHistory: nowUs - this.historyCheckedUs > MAX_LAG_US,
    };
  }
}
