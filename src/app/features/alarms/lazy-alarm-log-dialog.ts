import { lazy } from '../../ui/lazy';

export const AlarmLogDialog = lazy(() => import('./alarm-log-dialog'));
