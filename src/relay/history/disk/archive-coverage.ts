import { compilePatterns, isGlob } from '../../../protocol/glob';
import { IntervalSet, subtractSpans } from '../../../time/interval-set';
import { intersectSpans, type Span } from '../../../time/span';
import type { CoverageUpdate, ImportedSignals, VehicleSpan } from './messages';
import type { SpanKind } from './stored/schema';

/** A span in which a log has completed some signals of a vehicle. */
export type CoveredSpan = VehicleSpan & ImportedSignals;

/** Whether a log has every signal that `patterns` select. Without `patterns`, all are selected. */
export function coversPatterns({ names, absentNames }: ImportedSignals, patterns: readonly string[] = ['*']): boolean {
  const nameSet = new Set(names);
  if (!patterns.every((pattern) => isGlob(pattern) || nameSet.has(pattern))) return false;
  const matches = compilePatterns(patterns);
  return names.some(matches) && !absentNames.some(matches);
}

/** The main thread's copy of what the disk holds, so that it can confirm a range without waiting. */
export class ArchiveCoverage {
  readonly #sets = new Map<string, IntervalSet>();
  /** The start of the earliest span that was ever recorded or imported. */
  earliestUs = Number.POSITIVE_INFINITY;
  #importedSpans: CoveredSpan[] = [];

  applyUpdate({ isReset, changes }: CoverageUpdate): void {
    if (isReset) {
      this.#sets.clear();
      this.#importedSpans = [];
    }
    for (const { kind, vehicle, isAdded, signals, ...span } of changes) {
      if (isAdded && kind !== 'removed') this.earliestUs = Math.min(this.earliestUs, span.fromUs);
      if (signals) {
        this.#importedSpans.push({ ...span, ...signals, vehicle });
        continue;
      }
      const key = `${kind} ${vehicle}`;
      const set = this.#sets.get(key) ?? new IntervalSet();
      this.#sets.set(key, set);
      if (isAdded) set.add(span);
      else set.delete(span);
      if (kind === 'removed') this.#removeImportedSpans(vehicle, span);
    }
  }

  /** Returns the imported spans of `vehicle`, clipped to `span`. */
  findImportedSpans(vehicle: string, span: Span): CoveredSpan[] {
    return this.#importedSpans.flatMap((imported) => {
      const part = imported.vehicle === vehicle && intersectSpans(imported, span);
      return part ? [{ ...imported, ...part }] : [];
    });
  }

  /**
   * Returns the parts of `span` in which the disk may lack samples of `vehicle`. `filledSpans` are the imported spans that
   * the caller may rely on, and count only where they are still stored.
   */
  findMissingSpans(vehicle: string, span: Span, filledSpans: readonly Span[]): Span[] {
    const missing = new IntervalSet([span]);
    for (const recordedSpan of this.#slice('recorded', '', span)) missing.delete(recordedSpan);
    for (const removedSpan of this.#slice('removed', vehicle, span)) missing.add(removedSpan);
    const storedSpans = new IntervalSet(
      this.findImportedSpans(vehicle, span).map(({ fromUs, toUs }) => ({ fromUs, toUs })),
    );
    for (const { fromUs, toUs } of filledSpans)
      for (const part of storedSpans.slice(fromUs, toUs)) missing.delete(part);
    return missing.slice();
  }

  /** Returns the spans that overlap `span`, without clipping them. */
  findUncertainSpans(vehicle: string, span: Span): VehicleSpan[] {
    return (this.#sets.get(`uncertain ${vehicle}`)?.spans ?? [])
      .filter((uncertainSpan) => intersectSpans(uncertainSpan, span))
      .map(({ fromUs, toUs }) => ({ vehicle, fromUs, toUs }));
  }

  #removeImportedSpans(vehicle: string, removedSpan: Span): void {
    this.#importedSpans = this.#importedSpans.flatMap((imported) =>
      imported.vehicle === vehicle && intersectSpans(imported, removedSpan)
        ? subtractSpans(imported, [removedSpan]).map((part) => ({ ...imported, ...part }))
        : imported,
    );
  }

  #slice(kind: SpanKind, vehicle: string, { fromUs, toUs }: Span): Span[] {
    return this.#sets.get(`${kind} ${vehicle}`)?.slice(fromUs, toUs) ?? [];
  }
}
