import type { SignalDescription } from '../protocol/catalogue';
import { MAX_NAME_LENGTH } from '../protocol/request';
import { SECOND_US } from '../time/units';
import { formatCount, formatList, quoteText } from './diagnostics';
import { LogError } from './errors';
import { SampleBudget, SampleList } from './sample-list';
import type { LogSignal, LogVehicle, ParseDiagnostic } from './types';

export const MAX_SIGNALS = 50_000;

/** Copies `name`, so that it does not retain the large string that it was sliced from. */
export const copyString = (name: string): string => structuredClone(name);

/** Returns the first and last vehicle time of a log's samples. */
export function getLogSpanUs(vehicles: readonly LogVehicle[]): [firstUs: number, lastUs: number] {
  let firstUs = Number.POSITIVE_INFINITY;
  let lastUs = Number.NEGATIVE_INFINITY;
  for (const { carUs } of vehicles.flatMap((vehicle) => vehicle.signals)) {
    firstUs = Math.min(firstUs, carUs[0]!);
    lastUs = Math.max(lastUs, carUs.at(-1)!);
  }
  return [firstUs, lastUs];
}

/** Returns the units and state names of the signals that have any. */
export function describeSignals(signals: readonly LogSignal[]): SignalDescription[] {
  return signals.flatMap(({ name, unit, states }) =>
    unit || states ? { name, ...(unit && { unit: unit.slice(0, MAX_NAME_LENGTH) }), ...(states && { states }) } : [],
  );
}

/** Collects a file's samples by vehicle and signal, for any format. */
export class LogBuilder {
  readonly budget: SampleBudget;
  private readonly vehicles = new Map<string, Map<string, SampleList>>();
  private signalCount = 0;

  constructor(getProgress: () => number) {
    this.budget = new SampleBudget(getProgress);
  }

  getSampleList(vehicle: string, name: string): SampleList {
    const existing = this.vehicles.get(vehicle)?.get(name);
    if (existing) return existing;
    this.countSignal();
    const list = new SampleList(this.budget);
    if (!this.vehicles.has(vehicle)) this.vehicles.set(copyString(vehicle), new Map());
    this.vehicles.get(vehicle)!.set(copyString(name), list);
    return list;
  }

  getSampleLists(vehicle: string): SampleList[] {
    return [...(this.vehicles.get(vehicle)?.values() ?? [])];
  }

  /** Replaces the list of a signal for which `getSampleList` has been called. */
  setSampleList(vehicle: string, name: string, list: SampleList): void {
    this.vehicles.get(vehicle)!.set(name, list);
  }

  /** Counts one sample list against `MAX_SIGNALS`. A reader that creates lists itself must call it. */
  countSignal(): void {
    if (++this.signalCount <= MAX_SIGNALS) return;
    throw new LogError(`The file exceeds the limit of ${MAX_SIGNALS.toLocaleString('en')} signals and vehicles.`);
  }

  /**
   * Returns the vehicles that have samples, and these diagnostics: a summary, `readerDiagnostics`, then what sorting
   * and deduplication changed.
   */
  build(readerDiagnostics: readonly ParseDiagnostic[]): { vehicles: LogVehicle[]; diagnostics: ParseDiagnostic[] } {
    const vehicles: LogVehicle[] = [];
    const counts = { samples: 0, signals: 0, unsorted: 0, duplicates: 0 };
    for (const [id, lists] of this.vehicles) {
      const signals: LogSignal[] = [];
      for (const [name, list] of lists) {
        const { wasSorted, ...columns } = list.finalize();
        if (columns.carUs.length === 0) continue;
        signals.push({
          name,
          ...(list.unit && { unit: list.unit }),
          ...(list.states && { states: list.states }),
          ...columns,
        });
        counts.samples += columns.carUs.length;
        counts.signals++;
        counts.unsorted += wasSorted ? 0 : 1;
        counts.duplicates += columns.duplicateCount;
      }
      if (signals.length > 0) vehicles.push({ id, signals, lapMarksUs: [] });
    }
    if (vehicles.length === 0) {
      const causes = readerDiagnostics
        .filter(({ kind }) => kind === 'left out')
        .map(({ text }) => ` Left out: ${text}`);
      throw new LogError(`The file contains no samples.${causes.join('')}`);
    }

    const [firstUs, lastUs] = getLogSpanUs(vehicles);
    const summary =
      `${formatCount(counts.samples, 'sample')} of ${formatCount(counts.signals, 'signal')} over ` +
      `${(lastUs - firstUs) / SECOND_US} s, from ${formatList(vehicles.map(({ id }) => quoteText(id)))}.`;
    const diagnostics: ParseDiagnostic[] = [{ kind: 'understood', text: summary }, ...readerDiagnostics];
    if (counts.unsorted > 0) {
      diagnostics.push({
        kind: 'changed',
        text: `Sorted ${formatCount(counts.unsorted, 'signal')} whose samples were not in time order.`,
      });
    }
    if (counts.duplicates > 0) {
      const text = `${formatCount(counts.duplicates, 'exact repeat')} of a sample, with the same signal, time and value.`;
      diagnostics.push({ kind: 'left out', text });
    }
    return { vehicles, diagnostics };
  }
}
