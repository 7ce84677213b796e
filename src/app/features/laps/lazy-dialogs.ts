import { lazy } from '../../ui/lazy';

export const LapsDialog = lazy(() => import('./laps-dialog'));
