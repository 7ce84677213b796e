import { lazy } from '../ui/lazy';

export const CommandMenu = lazy(() => import('./command-menu'));
