import { type FormEvent, useState } from 'react';
import { useStore } from 'zustand';
import { MAX_AUTHOR_LENGTH } from '../../../protocol/team';
import { useCommandRegistry } from '../../commands/command-registry';
import { getTokenStorage } from '../../sources/live/token';
import { useTeam, useTeamEntries } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import { TextField } from '../../ui/fields';
import { formatAttribution } from '../../ui/format-author';
import { Modal } from '../../ui/modal';
import { useWorkspace } from '../../workspace/workspace';
import { getPageServer } from './connect-team';
import { describeChanges } from './describe-changes';
import { LayoutConflicts } from './layout-conflicts';
import { LayoutVersions } from './layout-versions';
import { useShowToEveryone } from './moments';
import { OwnLayoutSection } from './own-layout-section';
import { describeSharingProblem } from './status-text';
import './team.css';

/** Asks for the relay's token, and reloads, so that the samples and the runs use it too. */
function TokenForm() {
  const [token, setToken] = useState('');
  const saveToken = (event: FormEvent) => {
    event.preventDefault();
    getTokenStorage(getPageServer()).write(token.trim());
    // A read-only token that is still in the fragment would apply instead.
    const url = new URL(location.href);
    url.hash = url.hash.replace(/(?<=[#&])(?:team-)?token=[^&]*&?/g, '');
    history.replaceState(null, '', url);
    location.reload();
  };
  return (
    <form className="row team-buttons" onSubmit={saveToken}>
      <TextField label="Relay token" type="password" autoComplete="off" required value={token} onChange={setToken} />
      <button type="submit" className="button">
        Use this token
      </button>
    </form>
  );
}

function RecentChanges() {
  const changes = describeChanges(
    useTeamEntries('layout'),
    useTeamEntries('markers'),
    useTeamEntries('acknowledgements'),
  );
  return (
    <section className="team-section">
      <h3>Recent changes</h3>
      {changes.length === 0 && (
        <p className="hint">Edit a page, drop a marker or acknowledge an alarm, and it appears here.</p>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the list scrolls, and has nothing else to focus */}
      <ul className="team-list" aria-label="Recent changes" tabIndex={0}>
        {changes.map((change) => (
          <li key={`${change.author}\n${change.text}`}>
            <span>{change.text}</span>
            <span className="hint">{formatAttribution(change)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

export default function TeamDialog() {
  const team = useTeam()!;
  const dialogs = useDialogs();
  const commandRegistry = useCommandRegistry();
  const status = useStore(team.status);
  const showToEveryone = useShowToEveryone();
  const isTeamLayoutOpen = useStore(useWorkspace(), (state) => !state.transientLayout && !state.ownLayout?.isOpen);
  const problem = describeSharingProblem(status);
  const offerMoment = () => {
    dialogs.close();
    showToEveryone();
  };
  return (
    <Modal title="Team" onClose={dialogs.close}>
      <div className="form">
        <p className={problem ? 'team-warning' : 'hint'} role="status">
          {problem ?? 'The layout, markers and acknowledgements are shared with every screen on this relay.'}
        </p>
        {(status.connectionError ?? status.writeError) && <TokenForm />}
        <TextField
          label="Your name"
          hint="The others see it beside your changes."
          maxLength={MAX_AUTHOR_LENGTH}
          value={status.author}
          onChange={(author) => team.status.setState({ author })}
        />
        <div className="row team-buttons">
          <button type="button" className="button" onClick={offerMoment}>
            Show this to everyone
          </button>
          <button type="button" className="button" onClick={() => commandRegistry.find('walls')?.run()}>
            Connected walls
          </button>
          {problem && status.hasUnsharedChanges && status.connection === 'connected' && (
            <button type="button" className="button" onClick={() => team.discardUnsharedChanges()}>
              Discard my unshared layout changes
            </button>
          )}
        </div>
        <LayoutConflicts />
        <OwnLayoutSection />
        <RecentChanges />
        {isTeamLayoutOpen && <LayoutVersions />}
      </div>
    </Modal>
  );
}
