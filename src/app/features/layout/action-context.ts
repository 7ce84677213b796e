import { type AppServices, useExtensions } from '../../extension-api/feature';
import { useTeam } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import { useDisplay } from '../../ui/display-store';
import { useWorkspace } from '../../workspace/workspace';

/** The services that the layout's actions use. */
export type LayoutActionContext = Pick<AppServices, 'workspace' | 'dialogs' | 'display' | 'extensions' | 'team'>;

export function useLayoutActionContext(): LayoutActionContext {
  return {
    workspace: useWorkspace(),
    dialogs: useDialogs(),
    display: useDisplay(),
    extensions: useExtensions(),
    team: useTeam(),
  };
}
