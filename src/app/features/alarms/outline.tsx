import { useMemo } from 'react';
import { compilePatterns } from '../../../protocol/glob';
import { useAnalysisResults } from '../../analysis-runner/use-analysis-results';
import { useActiveSession } from '../../session/session-manager';
import type { Panel } from '../../workspace/schema';
import { compareByUrgency, SeverityIcon } from './severity';

/** Outlines a panel that shows a signal involved in a live alarm, and labels it with the alarm's name. */
export default function PanelAlarmOutline({ panel }: { panel: Panel }) {
  const { isLive } = useActiveSession().source;
  const matchesPanelSignal = useMemo(() => compilePatterns(panel.signals), [panel.signals]);
  const summaries = useAnalysisResults(panel.vehicles)
    .flatMap((results) => (isLive ? results.alarmSummaries : []))
    .filter(({ signals }) => signals.some(matchesPanelSignal))
    .sort(compareByUrgency);
  const [mostUrgent] = summaries;
  if (!mostUrgent) return null;
  return (
    <div className="alarm-outline" data-severity={mostUrgent.severity} data-acknowledged={mostUrgent.isAcknowledged}>
      <span>
        <SeverityIcon severity={mostUrgent.severity} />
        {[...new Set(summaries.map(({ name }) => name))].join(', ')}
      </span>
    </div>
  );
}
