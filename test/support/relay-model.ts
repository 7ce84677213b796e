/** A model, without I/O, of a relay with disk history. It speaks the protocol extension over SSE. */
import { compilePatterns, splitPatterns } from '../../src/protocol/glob';
import { createFrameEncoder, encodeControlMessage, PROTOCOL_VERSION } from '../../src/protocol/messages';
import { IntervalSet } from '../../src/time/interval-set';
import { SECOND_US } from '../../src/time/units';

const FLUSH_INTERVAL_US = SECOND_US;
const MAX_FRAME_SAMPLES = 200;

export class RelayModel {
  /** In ingest order. Each has the fields of the published sample, which is `source`. */
  samples = [];
  /** The `since` and `until` of each replay. */
  readonly replays = [];
  isRunning = true;
  private instance = 1;
  private readonly gaps = new IntervalSet();
  private lostFromUs = 0;

  /** `historyFromUs` is the start of the disk history, which may precede the first sample. */
  constructor(
    private readonly nowUs: () => number,
    readonly windowSec: number,
    readonly historyFromUs = nowUs(),
  ) {}

  publish(sample) {
    if (this.isRunning) this.samples.push({ ...sample, ingestUs: this.nowUs(), source: sample });
  }

  /** Discards what has not been flushed. That time and the downtime are then reported as missing. */
  kill() {
    if (!this.isRunning) return;
    this.isRunning = false;
    this.lostFromUs = Math.floor(this.nowUs() / FLUSH_INTERVAL_US) * FLUSH_INTERVAL_US;
    this.samples = this.samples.filter(({ ingestUs }) => ingestUs < this.lostFromUs);
  }

  start() {
    if (this.isRunning) return;
    this.isRunning = true;
    this.instance++;
    this.gaps.add({ fromUs: this.lostFromUs, toUs: this.nowUs() + 1 });
  }

  /** Returns a function that returns the next text of the response, or undefined after its end. */
  openStream(query: URLSearchParams) {
    const vehicle = query.get('vehicle_id');
    const matches = compilePatterns(splitPatterns(query.get('signals')));
    const encodeFrame = createFrameEncoder('columns');
    const isLive = !query.has('until');
    const startUs = isLive ? this.nowUs() + 1 : Number(query.get('since'));
    const untilUs = isLive ? Number.POSITIVE_INFINITY : Number(query.get('until'));
    if (!isLive) this.replays.push({ fromUs: startUs, toUs: untilUs });
    let sentUntilUs = startUs;
    let confirmedUntilUs = startUs;
    let index = this.samples.findLastIndex(({ ingestUs }) => ingestUs < startUs) + 1;
    let hasSentHello = false;
    const getState = () => ({ nowUs: this.nowUs(), brokerConnected: true });
    const toEvent = (data) => `data: ${data}\n\n`;
    const confirmRange = (message, fromUs = confirmedUntilUs) => {
      confirmedUntilUs = sentUntilUs;
      const missing = new IntervalSet([{ fromUs: 0, toUs: this.historyFromUs }, ...this.gaps.spans]);
      const range = { fromUs, toUs: sentUntilUs, missing: missing.slice(fromUs, sentUntilUs) };
      return toEvent(encodeControlMessage({ ...message, ...range }));
    };
    return () => {
      if (!hasSentHello) {
        hasSentHello = true;
        const history = { windowUs: this.windowSec * SECOND_US, historyFromUs: this.historyFromUs };
        const identity = { version: PROTOCOL_VERSION, instance: String(this.instance), vehicles: [vehicle] };
        return toEvent(
          encodeControlMessage({ type: 'hello', ...identity, ...getState(), liveFromUs: this.nowUs() + 1, ...history }),
        );
      }
      if (sentUntilUs >= untilUs) return undefined;
      const frameEndUs = (this.samples[index + MAX_FRAME_SAMPLES]?.ingestUs ?? this.nowUs()) + 1;
      sentUntilUs = Math.max(sentUntilUs, Math.min(untilUs, frameEndUs));
      const samples = [];
      for (; this.samples[index]?.ingestUs < sentUntilUs; index++)
        if (matches(this.samples[index].name)) samples.push(this.samples[index]);
      const frame = samples.length > 0 ? toEvent(encodeFrame(vehicle, isLive ? 'live' : 'replay', samples)) : '';
      if (isLive)
        return sentUntilUs - confirmedUntilUs < SECOND_US
          ? frame
          : frame + confirmRange({ type: 'heartbeat', ...getState() });
      if (sentUntilUs < untilUs) return frame + confirmRange({ type: 'progress' });
      return frame + confirmRange({ type: 'account', rows: 0, truncated: false, unavailable: false }, startUs);
    };
  }
}
