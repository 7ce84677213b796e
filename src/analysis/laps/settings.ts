import { BUDGET_STATISTICS, type DistanceSource, type LapSettings, type LapStatistic } from '../definitions';

export function getSourceSignals(source: LapSettings['source'] | DistanceSource | undefined): string[] {
  if (!source || source.kind === 'marks') return [];
  return 'signal' in source ? [source.signal] : [source.latitude, source.longitude];
}

export function getLapSourceSignals({ source }: LapSettings): string[] {
  return getSourceSignals(source);
}

export function getDistanceSource({ source, distance }: LapSettings): DistanceSource | undefined {
  return (
    distance ??
    (source.kind === 'line' ? { kind: 'gps', latitude: source.latitude, longitude: source.longitude } : undefined)
  );
}

export function getLimitStatistics(budget: LapSettings['budget']): LapStatistic[] {
  return (budget?.limits ?? []).map(({ signal, side }) => ({ signal, statistic: side === 'above' ? 'max' : 'min' }));
}

/** Returns the statistics of the lap table and of the budget. */
export function getLapStatistics({ figures = [], budget }: LapSettings): LapStatistic[] {
  return budget ? [...figures, budget, ...getLimitStatistics(budget)] : figures;
}

/**
 * Returns the statistics that an old lap's summary stores. A budget sums every lap, so all of `BUDGET_STATISTICS` are
 * stored in case its setting changes.
 */
export function getSummaryStatistics({ figures = [], budget }: LapSettings): LapStatistic[] {
  return [
    ...figures,
    ...getLimitStatistics(budget),
    ...(budget ? BUDGET_STATISTICS.map((statistic) => ({ signal: budget.signal, statistic })) : []),
  ];
}

/** Returns every signal or channel that `settings` refers to. */
export function getLapSignals(settings: LapSettings): string[] {
  const { source, distance, traceSignals = [], budget } = settings;
  const remainingSignal = budget?.remainingSignal ?? [];
  return [
    getSourceSignals(source),
    getSourceSignals(distance),
    getLapStatistics(settings).map(({ signal }) => signal),
    traceSignals,
    remainingSignal,
  ].flat();
}
