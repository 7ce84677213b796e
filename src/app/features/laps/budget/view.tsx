import { useMemo, useRef } from 'react';
import type { BudgetSettings } from '../../../../analysis/definitions';
import type { BudgetStatus } from '../../../../analysis/results';
import { useLapResults, useLapSettings } from '../../../analysis-runner/use-analysis-results';
import type { AnalysisResults } from '../../../session/analysis';
import { DASH } from '../../../ui/format';
import { formatSigned, formatStatistic, getDecimalPlaces } from '../../../ui/format-statistic';
import { resolveDisplayUnit, toDisplayDifference } from '../../../workspace/display-units';
import { convertBudget } from './convert-budget';
import '../laps.css';
import type { PanelProps } from '../../../extension-api/panel-definition';
import { useStyleResolver } from '../../../rendering/traces/signal-styles';
import { useFrame } from '../../../rendering/use-frame';
import { setDataAttribute, setText } from '../../../ui/dom';
import type { SignalStyle } from '../../../workspace/signal-style';
import { LapSettingsPrompt, NO_LAPS_MESSAGE } from '../settings-button';
import { formatAdvice, formatLimitForecast, formatUncertainty } from './forecast-texts';
import './budget.css';

const MAX_BARS = 12;
/** A budget is summed over every lap and changes slowly, so it is not recomputed in every frame. */
const REFRESH_INTERVAL_MS = 500;

const formatEstimate = (isEstimate: boolean, value: number, decimals?: number) =>
  `${isEstimate && !Number.isNaN(value) ? '≈' : ''}${formatStatistic(value, decimals)}`;

interface BudgetStatistic {
  label: string;
  unit: string;
  format(budget: BudgetStatus): string;
  /** Returns the text between the value and `unit`. */
  formatDetail?(budget: BudgetStatus): string;
}

function createBudgetStatistics(
  { unit = '', capacity, remainingSignal, lastLap, limits = [] }: BudgetSettings,
  getStyle: (signal: string) => SignalStyle,
  decimals?: number,
): BudgetStatistic[] {
  const isRemainingKnown = capacity !== undefined || remainingSignal !== undefined;
  const forecastDecimals = Math.max(1, (decimals ?? 3) - 1);
  const hasMargin = isRemainingKnown && lastLap !== undefined;
  const limitStatistics = (lastLap === undefined ? [] : limits).map((limit, index): BudgetStatistic => {
    const style = getStyle(limit.signal);
    const formatTexts = (budget: BudgetStatus) => {
      const forecast = budget.limits[index];
      return forecast ? formatLimitForecast(limit, forecast, style) : ['', ''];
    };
    return {
      label: `${style.label} in lap ${lastLap}`,
      unit: '',
      format: (budget) => formatTexts(budget)[0]!,
      formatDetail: (budget) => formatTexts(budget)[1]!,
    };
  });
  const statistics: (BudgetStatistic | false)[] = [
    (hasMargin || limitStatistics.length > 0) && {
      label: 'Push or lift',
      unit: '',
      format: (budget) => {
        const advice = formatAdvice(budget, isRemainingKnown);
        const isEstimate = budget.isEstimate || budget.limits.some((limit) => limit.isEstimate);
        return isEstimate && advice !== DASH ? `≈${advice}` : advice;
      },
    },
    hasMargin && {
      label: 'Margin at the finish',
      unit,
      format: ({ margin, isEstimate }) =>
        `${isEstimate && !Number.isNaN(margin) ? '≈' : ''}${formatSigned(margin, forecastDecimals)}`,
      formatDetail: (budget) => formatUncertainty(budget.margin, budget.marginUncertainty, forecastDecimals),
    },
    hasMargin && {
      label: `Allowed to lap ${lastLap}`,
      unit,
      format: (budget) => formatEstimate(budget.isEstimate, budget.allowedPerLap, forecastDecimals),
      formatDetail: (budget) => formatUncertainty(budget.allowedPerLap, budget.allowedUncertainty, forecastDecimals),
    },
    isRemainingKnown && {
      label: 'Laps left',
      unit: '',
      format: (budget) => formatEstimate(budget.isEstimate, budget.lapsLeft, 1),
    },
    isRemainingKnown && {
      label: 'Remaining',
      unit,
      format: (budget) => formatEstimate(budget.isEstimate, budget.remaining),
    },
    {
      label: 'This lap',
      unit,
      format: (budget) => formatEstimate(!!budget.currentLap?.hasLostData, budget.usedThisLap, decimals),
    },
    { label: 'Usual lap', unit, format: (budget) => formatStatistic(budget.averagePerLap, decimals) },
    ...limitStatistics,
  ];
  return statistics.filter((statistic) => statistic !== false);
}

function VehicleBudget({ results, settings }: { results: AnalysisResults; settings: BudgetSettings }) {
  const { analysis, vehicle } = results;
  const resolveStyle = useStyleResolver();
  const { displayUnits } = resolveStyle(vehicle.id, settings.signal);
  const displayUnit = useMemo(() => resolveDisplayUnit(settings.unit ?? '', displayUnits), [settings, displayUnits]);
  const { unit } = displayUnit;
  const targetPerLap = settings.targetPerLap && toDisplayDifference(displayUnit, settings.targetPerLap);
  const laps = useMemo(
    () => convertBudget(results.analysis.getBudget(), displayUnit)?.laps.slice(-MAX_BARS).reverse() ?? [],
    [results, displayUnit],
  );
  const barValues = [targetPerLap ?? Number.NaN, ...laps.map(({ used }) => used)].filter(Number.isFinite);
  const decimals = barValues.length > 0 ? getDecimalPlaces(barValues) || 1 : undefined;
  const toBarWidth = (value: number) => `${Math.max(0, value / Math.max(...barValues) || 0) * 96}%`;
  const statistics = createBudgetStatistics(
    { ...settings, unit },
    (signal) => resolveStyle(vehicle.id, signal),
    decimals,
  );
  const cursorNote = useRef<HTMLSpanElement>(null);
  const list = useRef<HTMLDListElement>(null);
  const lastUpdate = useRef({
    atMs: 0,
    cursorUs: undefined as number | undefined,
    statistics: undefined as BudgetStatistic[] | undefined,
  });

  useFrame(({ shouldUpdateReadouts, cursorUs }) => {
    const atMs = performance.now();
    if (
      !shouldUpdateReadouts ||
      (statistics === lastUpdate.current.statistics &&
        cursorUs === lastUpdate.current.cursorUs &&
        atMs - lastUpdate.current.atMs < REFRESH_INTERVAL_MS)
    )
      return;
    lastUpdate.current = { atMs, cursorUs, statistics };
    const atUs = cursorUs === undefined ? undefined : cursorUs - vehicle.clock.offsetUs;
    const budget = convertBudget(analysis.getBudget(atUs), displayUnit);
    if (!budget || !list.current) return;
    setDataAttribute(list.current, 'silent', String(results.silentSinceUs !== undefined));
    for (const [index, cell] of list.current.querySelectorAll('dd').entries()) {
      const { format, formatDetail } = statistics[index]!;
      setText(cell.querySelector('strong'), format(budget));
      if (formatDetail) setText(cell.querySelector('small'), formatDetail(budget));
    }
    setText(cursorNote.current, cursorUs === undefined ? '' : ' · at the cursor');
  });
  return (
    <div className="budget">
      <dl ref={list}>
        {statistics.map(({ label, unit, formatDetail }, index) => (
          <div key={index}>
            <dt>{label}</dt>
            <dd>
              <strong /> {formatDetail && <small />} {unit}
            </dd>
          </div>
        ))}
      </dl>
      <p className="hint">
        {vehicle.id}
        <span ref={cursorNote} />
        {targetPerLap !== undefined && ` · target ${formatStatistic(targetPerLap, decimals)} ${unit} a lap`}
        {laps.length === 0 && ' · no lap is finished yet'}
      </p>
      <ol aria-label={`What each lap of ${vehicle.id} used`}>
        {laps.map(({ number, used, overTarget, isEstimate }) => (
          <li key={number} data-over={overTarget > 0}>
            <span>{number}</span>
            <span className="budget-track">
              <span className="budget-bar" style={{ width: toBarWidth(used) }} />
              {targetPerLap !== undefined && (
                <span className="budget-target" style={{ left: toBarWidth(targetPerLap) }} />
              )}
            </span>
            <span>{formatEstimate(isEstimate, used, decimals)}</span>
            <span className="budget-over">{targetPerLap !== undefined && formatSigned(overTarget, decimals ?? 0)}</span>
          </li>
        ))}
      </ol>
    </div>
  );
}

export function BudgetView({ panel }: PanelProps<object>) {
  const allResults = useLapResults(panel.vehicles);
  const settings = useLapSettings();
  const budget = settings?.budget;
  if (!budget)
    return (
      <LapSettingsPrompt>
        {settings ? 'Choose an energy or fuel signal, and a target per lap.' : NO_LAPS_MESSAGE}
      </LapSettingsPrompt>
    );
  if (allResults.length === 0) return <p className="empty">No data</p>;
  return (
    <div className="laps-cars">
      {allResults.map((results) => (
        <VehicleBudget key={results.vehicle.id} results={results} settings={budget} />
      ))}
    </div>
  );
}
