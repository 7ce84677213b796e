import { Search } from 'lucide-react';
import { useState } from 'react';
import { useStore } from 'zustand';
import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { useDisplay } from '../../ui/display-store';
import { ErrorBoundary } from '../../ui/error-boundary';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';

const SignalBrowser = lazy(() => import('./signal-browser'));

function SignalsButton() {
  const display = useDisplay();
  const isOpen = useStore(display, (state) => state.isSidebarOpen);
  const focusSearch = () => {
    display.setState({ isSidebarOpen: true });
    const searchBox = document.querySelector<HTMLInputElement>('.signal-browser input');
    searchBox?.focus();
    searchBox?.select();
  };
  useCommands([{ id: 'find', label: 'Find a signal', group: 'Signals', keys: ['/'], run: focusSearch }]);
  return (
    <IconButton
      icon={Search}
      label="Signals"
      shortcut="/"
      showsLabel
      aria-pressed={isOpen}
      onClick={() => display.setState({ isSidebarOpen: !isOpen })}
    />
  );
}

/** Until the list's code has loaded, a hidden field takes what the user types, which would otherwise run shortcuts. */
function LoadingSignalBrowser() {
  const [typedText, setTypedText] = useState('');
  const [isLoaded, setLoaded] = useState(false);
  return (
    <>
      {!isLoaded && (
        <input
          className="visually-hidden"
          aria-label="Loading the signal list"
          // biome-ignore lint/a11y/noAutofocus: the user opened the list in order to type
          autoFocus
          value={typedText}
          onChange={(event) => setTypedText(event.target.value)}
        />
      )}
      <SignalBrowser initialQuery={typedText} onLoad={setLoaded} />
    </>
  );
}

function SignalSidebar() {
  return (
    <ErrorBoundary name="The signal list">
      <LoadingSignalBrowser />
    </ErrorBoundary>
  );
}

export const signalBrowserFeature = defineFeature({
  id: 'signal-browser',
  slots: { toolbarStart: SignalsButton, sidebar: SignalSidebar },
});
