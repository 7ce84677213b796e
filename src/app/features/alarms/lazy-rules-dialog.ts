import { lazy } from '../../ui/lazy';

export const RulesDialog = lazy(() => import('./rules-dialog'));
