import { lazy } from '../../ui/lazy';

export const ComparisonDialog = lazy(() => import('./comparison-dialog'));
