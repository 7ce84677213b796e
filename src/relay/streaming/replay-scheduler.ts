import { MIB } from '../limits';

/** The memory of a typical slice, which is reserved for a replay even while it has none. */
const MIN_REPLAY_BYTES = MIB;

/**
 * Starts replays while the running ones take less than `maxBytes`. The newest request starts first, so that a client
 * waits for at most one write timeout, however many stalled clients came before it.
 */
export class ReplayScheduler<Replay> {
  readonly #runningReplays = new Set<Replay>();
  readonly #waitingReplays: Replay[] = [];

  constructor(
    private readonly maxBytes: number,
    private readonly startReplay: (replay: Replay) => void,
    private readonly getSizeBytes: (replay: Replay) => number,
  ) {}

  schedule(replay: Replay): void {
    this.#waitingReplays.push(replay);
    this.#startWaitingReplays();
  }

  /** Removes a running or waiting replay. It may be called more than once. */
  remove(replay: Replay): void {
    const waitingIndex = this.#waitingReplays.indexOf(replay);
    if (waitingIndex >= 0) this.#waitingReplays.splice(waitingIndex, 1);
    // Deferred, so that no stream starts while the caller is evicting streams or sending their heartbeats.
    else if (this.#runningReplays.delete(replay)) setImmediate(() => this.#startWaitingReplays());
  }

  #startWaitingReplays(): void {
    let usedBytes = 0;
    for (const replay of this.#runningReplays) usedBytes += Math.max(MIN_REPLAY_BYTES, this.getSizeBytes(replay));
    for (; usedBytes < this.maxBytes && this.#waitingReplays.length > 0; usedBytes += MIN_REPLAY_BYTES) {
      const replay = this.#waitingReplays.pop()!;
      this.#runningReplays.add(replay);
      this.startReplay(replay);
    }
  }
}
