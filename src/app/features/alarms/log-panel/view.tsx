import type { PanelProps } from '../../../extension-api/panel-definition';
import { useActiveSession } from '../../../session/session-manager';
import { AlarmLogTable } from '../alarm-log-table';

export function AlarmLogView({ panel }: PanelProps<object>) {
  return <AlarmLogTable session={useActiveSession()} vehicles={panel.vehicles} />;
}
