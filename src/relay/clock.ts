import { uptime } from 'node:os';
import { MS_US } from '../time/units';

/** The system clock may differ from the relay's wall time by this much before that counts as a step. */
const STEP_THRESHOLD_MS = 100;
/** Two readings of the clocks agree within this, unless the process was preempted during one. */
const READING_TOLERANCE_MS = 5;
/** Some systems report their uptime in whole seconds. */
const UPTIME_TOLERANCE_MS = 1_500;

export interface RelayClock {
  /**
   * Returns relay time in integer µs. It starts at wall time, counts the time that the machine sleeps, and ignores steps
   * of the system clock, so a confirmed range always stays in the past.
   */
  (): number;
  /** Wall time minus relay time at the last call: the sum of the system clock's steps. */
  readonly stepUs: number;
}

export function createClock(
  getWallMs = () => Date.now(),
  getMonotonicMs = () => performance.now(),
  getUptimeMs = () => uptime() * 1000,
): RelayClock {
  const measureSkewMs = () => getWallMs() - getMonotonicMs();
  // During a sleep, the uptime advances and the monotonic clock may not. A step affects neither.
  const measureTotalSleepMs = () => getUptimeMs() - getMonotonicMs();
  let offsetMs = measureSkewMs();
  let totalSleepMs = measureTotalSleepMs();

  const handleJump = (jumpMs: number): void => {
    const previousSleepMs = totalSleepMs;
    totalSleepMs = measureTotalSleepMs();
    const sleepMs = totalSleepMs - previousSleepMs > UPTIME_TOLERANCE_MS ? totalSleepMs - previousSleepMs : 0;
    const isOnlySleep = sleepMs > 0 && Math.abs(jumpMs - sleepMs) <= UPTIME_TOLERANCE_MS;
    offsetMs += isOnlySleep ? jumpMs : sleepMs;
    if (!isOnlySleep) clock.stepUs += Math.round(jumpMs - sleepMs) * MS_US;
  };
  const getNowUs = (): number => {
    const wallMs = getWallMs();
    const monotonicMs = getMonotonicMs();
    const errorMs = wallMs - clock.stepUs / MS_US - monotonicMs - offsetMs;
    if (Math.abs(errorMs) <= STEP_THRESHOLD_MS) offsetMs += Math.max(0, errorMs);
    else if (Math.abs(measureSkewMs() - (wallMs - monotonicMs)) <= READING_TOLERANCE_MS) handleJump(errorMs);
    return Math.floor((monotonicMs + offsetMs) * MS_US);
  };
  const clock = Object.assign(getNowUs, { stepUs: 0 });
  return clock;
}
