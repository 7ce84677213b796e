import { lazy } from '../../ui/lazy';

export const ConnectDialog = lazy(() => import('./connect-dialog'));
