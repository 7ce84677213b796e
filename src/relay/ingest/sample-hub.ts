import { compilePatterns, isGlob, type NameMatcher } from '../../protocol/glob';
import type { VehiclePatterns } from '../../protocol/request';
import type { IngestedSample } from '../history/sample';

/** About one display frame, which is long enough to save most writes and to let frames compress. */
const BATCH_INTERVAL_MS = 20;
const MAX_BATCH_SAMPLES = 4096;
const MAX_MEMOIZED_NAMES = 200_000;

/** `samples` are those of `sourceSamples`, one vehicle's batch, that match the listener's patterns. */
export type SampleListener = (samples: readonly IngestedSample[], sourceSamples: readonly IngestedSample[]) => void;

/** Creates a matcher that tests each name once, so the cost of `patterns` does not grow with the sample rate. */
export function createMemoizedMatcher(patterns: readonly string[]): NameMatcher {
  const matches = compilePatterns(patterns);
  const resultsByName = new Map<string, boolean>();
  return (name) => {
    let isMatch = resultsByName.get(name);
    if (isMatch === undefined) {
      if (resultsByName.size >= MAX_MEMOIZED_NAMES) resultsByName.clear();
      isMatch = matches(name);
      resultsByName.set(name, isMatch);
    }
    return isMatch;
  };
}

/** The listeners with identical patterns. They receive the same array, so it is encoded only once. */
interface SubscriberGroup {
  patterns: readonly string[];
  matches: NameMatcher;
  listeners: Set<SampleListener>;
}

/** Delivers each live sample once to each matching subscriber, in short batches per vehicle. */
export class SampleHub {
  readonly #groupsByVehicle = new Map<string, Map<string, SubscriberGroup>>();
  readonly #batchListeners = new Set<(samples: readonly IngestedSample[]) => void>();
  #pendingBatches = new Map<string, IngestedSample[]>();
  #flushTimer: NodeJS.Timeout | undefined;

  publish(sample: IngestedSample): void {
    if (this.#batchListeners.size === 0 && !this.#groupsByVehicle.has(sample.vehicle)) return;
    const batch = this.#pendingBatches.get(sample.vehicle);
    if (!batch) this.#pendingBatches.set(sample.vehicle, [sample]);
    else if (batch.push(sample) >= MAX_BATCH_SAMPLES) this.flush();
    this.#flushTimer ??= setTimeout(() => this.flush(), BATCH_INTERVAL_MS);
  }

  flush(): void {
    clearTimeout(this.#flushTimer);
    this.#flushTimer = undefined;
    const pendingBatches = this.#pendingBatches;
    this.#pendingBatches = new Map();
    for (const [vehicle, batch] of pendingBatches) {
      for (const listener of this.#batchListeners) listener(batch);
      for (const { matches, listeners } of this.#groupsByVehicle.get(vehicle)?.values() ?? []) {
        const samples = batch.filter((sample) => matches(sample.name));
        if (samples.length > 0) for (const listener of listeners) listener(samples, batch);
      }
    }
  }

  /** `listener` receives exactly the samples published after this call, until the returned function is called. */
  subscribe({ vehicle, patterns }: VehiclePatterns, listener: SampleListener): () => void {
    this.flush();
    const key = patterns.join(',');
    const groups = this.#groupsByVehicle.get(vehicle) ?? new Map<string, SubscriberGroup>();
    const group = groups.get(key) ?? { patterns, matches: createMemoizedMatcher(patterns), listeners: new Set() };
    group.listeners.add(listener);
    this.#groupsByVehicle.set(vehicle, groups.set(key, group));
    return () => {
      if (!group.listeners.delete(listener)) return;
      if (group.listeners.size === 0) groups.delete(key);
      if (groups.size === 0) this.#groupsByVehicle.delete(vehicle);
    };
  }

  /** `listener` receives every batch of every vehicle, until the returned function is called. */
  subscribeToAll(listener: (samples: readonly IngestedSample[]) => void): () => void {
    this.#batchListeners.add(listener);
    return () => void this.#batchListeners.delete(listener);
  }

  /** Counts the listeners' exact names, wildcard patterns and vehicles, in the format of Mapache's `/live/stats`. */
  countSubscriptions(): { exact: number; patterns: number; vehicles: number } {
    const counts = { exact: 0, patterns: 0, vehicles: this.#groupsByVehicle.size };
    const allGroups = this.#groupsByVehicle.values().flatMap((groups) => groups.values());
    for (const { patterns, listeners } of allGroups) {
      for (const entry of patterns) counts[isGlob(entry) ? 'patterns' : 'exact'] += listeners.size;
    }
    return counts;
  }
}
