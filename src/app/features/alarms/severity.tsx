import { Info, OctagonAlert, TriangleAlert } from 'lucide-react';
import { SEVERITIES, type Severity } from '../../../analysis/definitions';
import type { AlarmSummary } from '../../../analysis/results';
import './alarms.css';

export const SEVERITY_LABELS: Record<Severity, string> = { info: 'Info', warning: 'Warning', critical: 'Critical' };
const ICONS = { info: Info, warning: TriangleAlert, critical: OctagonAlert };

/** Each severity has a shape as well as a colour. */
export function SeverityIcon({ severity }: { severity: Severity }) {
  const Icon = ICONS[severity];
  return <Icon role="img" aria-label={SEVERITY_LABELS[severity]} />;
}

/**
 * Sorts unacknowledged alarms first, then by severity and name. Time is ignored, so that the banner's order is stable.
 */
export function compareByUrgency(a: AlarmSummary, b: AlarmSummary): number {
  return (
    Number(a.isAcknowledged) - Number(b.isAcknowledged) ||
    SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) ||
    a.name.localeCompare(b.name)
  );
}
