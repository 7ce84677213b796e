import { IntervalMap } from '../time/interval-map';
import type { CoverageSpan, PatternCoverage } from './types';

/**
 * An earlier client's coverage of some patterns. Patterns with equal spans share one instance, and therefore one
 * tracker.
 */
export interface RestoredSpans {
  spans: CoverageSpan[];
}

/** Stores the coverage of an earlier client until its patterns are subscribed. */
export class RestoredCoverage {
  private groups: RestoredSpans[] = [];
  private readonly groupsByPattern = new Map<string, RestoredSpans>();

  load(coverage: readonly PatternCoverage[]): void {
    const groupsByJson = new Map<string, RestoredSpans>();
    this.groupsByPattern.clear();
    for (const { vehicle, pattern, spans } of coverage) {
      const spansJson = JSON.stringify(spans);
      if (!groupsByJson.has(spansJson)) groupsByJson.set(spansJson, { spans });
      if (spans.length > 0) this.groupsByPattern.set(JSON.stringify([vehicle, pattern]), groupsByJson.get(spansJson)!);
    }
    this.groups = [...groupsByJson.values()];
  }

  /**
   * Removes and returns the spans of `pattern`. They are valid only once, since the receiver may evict the samples
   * after an unsubscription.
   */
  takeSpans(vehicle: string, pattern: string): RestoredSpans | undefined {
    const key = JSON.stringify([vehicle, pattern]);
    const group = this.groupsByPattern.get(key);
    this.groupsByPattern.delete(key);
    return group;
  }

  evictBefore(ingestUs: number): void {
    for (const group of this.groups) group.spans = new IntervalMap(group.spans).slice(ingestUs);
  }
}
