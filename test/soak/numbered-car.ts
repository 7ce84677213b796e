/** A car whose samples can be accounted for one by one, and whose clock counts its uptime. */
import { MS_US } from '../../src/time/units';

/** The time that a message may spend between this process and the relay, and so precede the span that reports its loss. */
const TRANSIT_US = 300 * MS_US;
/** An outage also loses what the relay had not yet stored, and what is sent until it has reopened its input. */
const OUTAGE_MARGIN_US = 3_000 * MS_US;
const RESTART_MS = 1_000;

/** The integer part is the message's sequence number. The fraction does not compress, so the disk fills. */
const getValue = (sequence, signalIndex) => sequence + 0.5 + 0.4 * Math.sin(sequence * 7_919 + signalIndex);

export class NumberedCar {
  /** When each message was sent, by sequence number. */
  readonly sentTimesUs: number[] = [];
  /** The spans in which the relay was down or the car's radio was unplugged. */
  readonly outages: { fromUs: number; toUs: number }[] = [];
  readonly signalNames: string[];
  #bootMs = performance.now();

  constructor(
    readonly id: string,
    signalCount: number,
  ) {
    this.signalNames = Array.from({ length: signalCount }, (_, index) => `s${index}`);
  }

  /** Passes the next message to `send`, unless the car is restarting. `pulse` raises an alarm every 4 s. */
  sendMessage(send: (json: string) => void): void {
    const uptimeMs = Math.floor(performance.now() - this.#bootMs);
    if (uptimeMs < 0) return;
    const values = this.signalNames.map((name, index) => [name, getValue(this.sentTimesUs.length, index)]);
    send(
      JSON.stringify({ time_ms: uptimeMs, pulse: Number(Date.now() % 4_000 < 1_000), ...Object.fromEntries(values) }),
    );
    this.sentTimesUs.push(Date.now() * MS_US);
  }

  restartClock(): void {
    this.#bootMs = performance.now() + RESTART_MS;
  }

  /**
   * Compares the values of signal `name` that a reader has with the messages sent in `span`. Returns how many were sent
   * and lost, and a failure for each kind of error: a wrong value, a duplicate, and a loss outside `reportedSpans`
   * or outside the outages. Without the last, reporting everything as missing would pass.
   */
  checkSignal(name, values: number[], span, reportedSpans, isFinal = true) {
    const signalIndex = this.signalNames.indexOf(name);
    const valuesBySequence = Map.groupBy(values, Math.floor);
    const sentSequences = [...this.sentTimesUs.keys()].filter(
      (sequence) => this.sentTimesUs[sequence] >= span.fromUs && this.sentTimesUs[sequence] < span.toUs,
    );
    const lostSequences = sentSequences.filter((sequence) => !valuesBySequence.has(sequence));
    const isReported = (timeUs) =>
      reportedSpans.some(({ fromUs, toUs }) => fromUs - TRANSIT_US <= timeUs && timeUs <= toUs);
    const isInOutage = (timeUs) =>
      this.outages.some(({ fromUs, toUs }) => fromUs - OUTAGE_MARGIN_US <= timeUs && timeUs <= toUs + OUTAGE_MARGIN_US);
    const sequencesByError = {
      'have a wrong value': values
        .filter((value) => value !== getValue(Math.floor(value), signalIndex))
        .map(Math.floor),
      'are duplicated': sentSequences.filter((sequence) => valuesBySequence.get(sequence)?.length > 1),
      'are lost without a report': lostSequences.filter((sequence) => !isReported(this.sentTimesUs[sequence])),
      'are lost outside an outage': isFinal
        ? lostSequences.filter((sequence) => !isInOutage(this.sentTimesUs[sequence]))
        : [],
    };
    const formatTime = (timeUs) => new Date(timeUs / MS_US).toISOString().slice(11, -1);
    const formatSpan = ({ fromUs, toUs }) => `${formatTime(fromUs)} to ${formatTime(toUs)}`;
    const failures = Object.entries(sequencesByError).flatMap(([error, sequences]) => {
      if (sequences.length === 0) return [];
      const [fromUs, toUs] = [sequences[0], sequences.at(-1)].map((sequence) => this.sentTimesUs[sequence] ?? 0);
      const reported = [...new Set(reportedSpans.map(formatSpan))].join(', ') || 'nothing';
      return `${sequences.length} samples of ${this.id} ${name} ${error}, sent from ${formatSpan({ fromUs, toUs })}. Reported as missing: ${reported}.`;
    });
    return { sentCount: sentSequences.length, lostCount: lostSequences.length, failures };
  }
}
