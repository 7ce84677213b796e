import { useEffect, useState } from 'react';
import { formatCount } from '../../../logs/diagnostics';
import { LAYOUT_VERSIONS_PATH, type LayoutVersionSummary } from '../../../protocol/team';
import { getErrorMessage } from '../../../util/errors';
import { showBriefNotification } from '../../notifications/brief-notification';
import { useNotifications } from '../../notifications/notification-store';
import type { TeamClient } from '../../storage/team-client';
import { useTeam } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import { formatAttribution } from '../../ui/format-author';
import { parseLayout } from '../../workspace/parse-layout';
import type { Layout } from '../../workspace/schema';
import { repairTeamLayout } from '../../workspace/team-layout';
import { useWorkspace } from '../../workspace/workspace';

const REQUEST_TIMEOUT_MS = 15_000;

async function fetchJson<Body>(team: TeamClient, path: string): Promise<Body> {
  const response = await fetch(team.getUrl(path), { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

/** Lists the earlier versions of the team's layout. Restoring one is an edit, so it can be undone. */
export function LayoutVersions() {
  const team = useTeam()!;
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const notifications = useNotifications();
  const [versions, setVersions] = useState<LayoutVersionSummary[]>();
  const [errorText, setErrorText] = useState<string>();
  useEffect(() => {
    fetchJson<LayoutVersionSummary[]>(team, LAYOUT_VERSIONS_PATH).then(setVersions, (error: unknown) =>
      setErrorText(`The relay did not list the versions: ${getErrorMessage(error)}.`),
    );
  }, [team]);

  const restoreVersion = async (version: LayoutVersionSummary) => {
    try {
      const stored = await fetchJson<Layout>(team, `${LAYOUT_VERSIONS_PATH}?id=${encodeURIComponent(version.id)}`);
      const restored = parseLayout(repairTeamLayout(stored));
      workspace.edit(({ pages }) => {
        const localPages = pages.filter((page) => page.isPrivate || page.isTemporary);
        const teamPages = restored.pages.filter(({ id }) => !localPages.some((page) => page.id === id));
        return { ...restored, pages: [...teamPages, ...localPages] };
      });
      dialogs.close();
      const text = `Restored the layout of ${formatAttribution(version)}.`;
      showBriefNotification(notifications, { id: 'layout-undo', text });
    } catch (error) {
      setErrorText(`The version was not restored: ${getErrorMessage(error)}.`);
    }
  };
  return (
    <section className="team-section">
      <h3>Earlier layouts</h3>
      {errorText && (
        <p className="team-warning" role="alert">
          {errorText}
        </p>
      )}
      {versions?.length === 0 && <p className="hint">The relay keeps a version before each round of changes.</p>}
      <ul className="team-list" aria-label="Earlier layouts">
        {versions?.map((version) => (
          <li key={version.id}>
            <span>
              {version.pageNames.join(', ')} · {formatCount(version.alarmCount, 'alarm rule')}
            </span>
            <span className="hint">{formatAttribution(version)}</span>
            <button type="button" className="button" onClick={() => void restoreVersion(version)}>
              Restore
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
