import { convertValue, findUnit, getConversion, type UnitConversion } from '../../../analysis/units';
import { Series } from '../../../series/series';
import type { Summary } from '../../../series/summary';
import { isEqual } from '../../../util/equality';
import type { VehicleData } from '../../session/telemetry';
import { getSourceUnit } from '../../workspace/display-units';
import type { SignalStyle } from '../../workspace/signal-style';

/** A copy of a series in another unit. */
class ConvertedSeries {
  readonly series = new Series();
  private version = Number.NEGATIVE_INFINITY;
  private unloaded: Series['unloaded'];

  constructor(
    private readonly source: Series,
    readonly conversion: UnitConversion,
  ) {}

  /** Copies what has changed in the source. Returns whether anything had. */
  update(): boolean {
    const { source, series } = this;
    if (source.version === this.version && source.unloaded === this.unloaded) return false;
    const convertColumn = (column: Float64Array) => column.map((value) => convertValue(this.conversion, value));
    const convertSummary = (summary: Summary) => ({
      ...summary,
      min: convertColumn(summary.min),
      max: convertColumn(summary.max),
    });
    for (const span of source.getChangesSince(this.version)) {
      const columns = source.slice(span);
      series.remove(span);
      series.merge({ ...columns, values: convertColumn(columns.values) });
    }
    series.unloaded = source.unloaded && {
      ...source.unloaded,
      summaries: source.unloaded.summaries.map(convertSummary),
    };
    this.version = source.version;
    this.unloaded = source.unloaded;
    return true;
  }
}

function findConversion(style: SignalStyle, mainStyle: SignalStyle): UnitConversion | undefined {
  const [fromName, toName] = [getSourceUnit(style), getSourceUnit(mainStyle)];
  if (fromName === toName) return undefined;
  const [from, to] = [findUnit(fromName), findUnit(toName)];
  const conversion = from && from.quantity === to?.quantity ? getConversion(from, to) : undefined;
  return conversion?.factor === 1 && conversion.offset === 0 ? undefined : conversion;
}

/** Converts the signals that a compared run has in another unit than the main run, so that both fit one axis. */
export class UnitMatcher {
  private copies = new Map<Series, ConvertedSeries>();
  private previousCopies = this.copies;

  /** Call it before matching all runs again. A copy that is not matched again is then released. */
  restart(): void {
    this.previousCopies = this.copies;
    this.copies = new Map();
  }

  matchSignals(
    sourceSignals: VehicleData['signals'],
    getStyle: (name: string) => SignalStyle,
    getMainStyle: (name: string) => SignalStyle,
  ): { signals: VehicleData['signals']; conversions: Map<string, UnitConversion> } {
    const signals = new Map(sourceSignals);
    const conversions = new Map<string, UnitConversion>();
    for (const [name, source] of sourceSignals) {
      const conversion = findConversion(getStyle(name), getMainStyle(name));
      if (!conversion) continue;
      const previous = this.previousCopies.get(source);
      const copy =
        previous && isEqual(previous.conversion, conversion) ? previous : new ConvertedSeries(source, conversion);
      copy.update();
      this.copies.set(source, copy);
      signals.set(name, copy.series);
      conversions.set(name, conversion);
    }
    return { signals, conversions };
  }

  /** Brings the copies up to date. Returns whether any has changed. */
  update(): boolean {
    this.previousCopies = new Map();
    return this.copies.values().reduce((hasChanged, copy) => copy.update() || hasChanged, false);
  }
}
