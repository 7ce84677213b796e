import { useState } from 'react';
import { searchNames } from '../../session/signal-search';
import { CheckboxField } from '../../ui/fields';

const MAX_VISIBLE_SIGNALS = 300;

interface SignalSelectorProps {
  names: readonly string[];
  selectedNames: ReadonlySet<string>;
  onChange(selectedNames: ReadonlySet<string>): void;
}

export function SignalSelector({ names, selectedNames, onChange }: SignalSelectorProps) {
  const [query, setQuery] = useState('');
  const { names: matchingNames, error, advice } = searchNames(names, query, (name) => name);
  const setSelected = (changedNames: readonly string[], isSelected: boolean) => {
    const next = new Set(selectedNames);
    for (const name of changedNames) next[isSelected ? 'add' : 'delete'](name);
    onChange(next);
  };
  return (
    <>
      <div className="row">
        <input
          className="input export-search"
          type="search"
          aria-label="Filter signals"
          placeholder="Filter by name or wildcard"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
        <button type="button" className="button" onClick={() => setSelected(matchingNames, true)}>
          Choose these
        </button>
        <button type="button" className="button" onClick={() => setSelected(matchingNames, false)}>
          Clear these
        </button>
      </div>
      <fieldset className="export-signals" aria-label="Chosen signals">
        {matchingNames.slice(0, MAX_VISIBLE_SIGNALS).map((name) => (
          <CheckboxField
            key={name}
            label={name}
            value={selectedNames.has(name)}
            onChange={(isOn) => setSelected([name], isOn)}
          />
        ))}
        {error && <p className="error">{error}</p>}
        {advice && <p className="hint">{advice}</p>}
        {matchingNames.length > MAX_VISIBLE_SIGNALS && (
          <p className="hint">and {matchingNames.length - MAX_VISIBLE_SIGNALS} more</p>
        )}
      </fieldset>
    </>
  );
}
