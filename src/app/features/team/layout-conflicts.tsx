import { listRevisions } from '../../../team/entry-merge';
import { listLayoutConflicts } from '../../../team/layout-entries';
import { useTeam, useTeamEntries } from '../../storage/use-team';
import { formatAttribution } from '../../ui/format-author';
import { describeLayoutField, describeValue } from './describe-changes';

/** Lists the settings that were given different values at the same time, and lets the user choose one. */
export function LayoutConflicts() {
  const team = useTeam()!;
  const entries = useTeamEntries('layout');
  const conflicts = listLayoutConflicts(entries);
  if (conflicts.length === 0) return null;
  return (
    <section className="team-section">
      <h3>Conflicting changes</h3>
      <p className="hint">These were changed on two screens at once. The later change applies until someone chooses.</p>
      <ul className="team-list" aria-label="Conflicting changes">
        {conflicts.flatMap((entry) =>
          listRevisions(entry).map((revision, index) => (
            <li key={`${entry.key} ${revision.writer}`}>
              <span>
                {describeLayoutField(entry.key, entries)}: <strong>{describeValue(revision.value)}</strong>
              </span>
              <span className="hint">{formatAttribution(revision)}</span>
              <button
                type="button"
                className="button"
                onClick={() => team.write('layout', [[entry.key, revision.value]])}
              >
                {index === 0 ? 'Keep' : 'Use instead'}
              </button>
            </li>
          )),
        )}
      </ul>
    </section>
  );
}
