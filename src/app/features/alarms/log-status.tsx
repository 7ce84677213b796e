import { useMemo } from 'react';
import { formatCount } from '../../../logs/diagnostics';
import { useAnalysisResults } from '../../analysis-runner/use-analysis-results';
import { useActiveSession } from '../../session/session-manager';
import { describeUncheckedRules, isAlarmLogIncomplete } from './status-text';

/** Shows how many alarms the log on screen has. */
export function LogAlarmStatus({ onClick }: { onClick(): void }) {
  const vehicleResults = useAnalysisResults('all');
  const { source } = useActiveSession();
  const subject = `${source.analysisInputState === 'partial' ? 'the loaded part of ' : ''}this ${source.noun ?? 'log'}`;
  const eventCount = useMemo(
    () => vehicleResults.reduce((count, { analysis }) => count + analysis.getAlarmEvents().length, 0),
    [vehicleResults],
  );
  const isChecking = vehicleResults.length === 0 || isAlarmLogIncomplete(vehicleResults);
  const countText = `${eventCount > 0 ? formatCount(eventCount, 'alarm') : 'No alarms'} in ${subject}`;
  const uncheckedWarning = describeUncheckedRules(vehicleResults, []);
  const hasWarning = !isChecking && (eventCount > 0 || uncheckedWarning !== '');
  return (
    <button type="button" className="alarm-status" data-warning={hasWarning || undefined} onClick={onClick}>
      {isChecking ? `Checking ${subject} for alarms` : [countText, uncheckedWarning].filter(Boolean).join(' · ')}
    </button>
  );
}
