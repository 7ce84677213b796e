import { useStore } from 'zustand';
import { useTeamEntries } from '../../storage/use-team';
import { useWorkspace } from '../../workspace/workspace';

/** The choice between the team's layout and one that this browser saved without a team. */
export function OwnLayoutSection() {
  const ownLayout = useStore(useWorkspace(), (state) => state.ownLayout);
  const hasTeamLayout = useTeamEntries('layout').size > 0;
  if (!ownLayout) return null;
  const { isOpen, choice, choose, publish } = ownLayout;
  const renderButton = (label: string, run: () => void) => (
    <button type="button" className="button" onClick={run}>
      {label}
    </button>
  );
  return (
    <section className="team-section">
      <h3>This browser's own layout</h3>
      <p className="hint">
        {isOpen
          ? "It is on screen, and the team does not see it. The team's alarm rules are not checked here. It stays saved whatever you choose."
          : "It is still saved. The team's layout is on screen."}
      </p>
      <div className="row team-buttons">
        {isOpen &&
          renderButton(hasTeamLayout ? "Add it to the team's" : 'Share it with the team', () => void publish('add'))}
        {isOpen && hasTeamLayout && renderButton("Replace the team's", () => void publish('replace'))}
        {isOpen && renderButton("Use the team's layout", () => choose('team'))}
        {!(isOpen && choice) && renderButton(isOpen ? 'Keep using mine' : 'Use my own layout', () => choose('own'))}
      </div>
    </section>
  );
}
