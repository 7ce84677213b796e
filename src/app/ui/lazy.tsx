import { type ComponentType, type ReactNode, useLayoutEffect, useState } from 'react';
import { useStore } from 'zustand';
import { createStore } from 'zustand/vanilla';

const LOAD_ERROR_MESSAGE =
  'It could not be loaded, because the server of this page is unreachable or has been updated.';

/**
 * Returns a component that loads its code when it mounts. `React.lazy` delays a loaded component by 300 ms and then
 * renders it only when the main thread is idle, which can take seconds on a busy page. It also caches a failure,
 * whereas this component calls `load` again each time that its `ErrorBoundary` retries.
 */
export function lazy<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): (props: Props) => ReactNode {
  const loadState = createStore<{ Loaded?: ComponentType<Props> }>(() => ({}));
  let request: Promise<void> | undefined;
  return function Lazy(props) {
    const { Loaded } = useStore(loadState);
    const [error, setError] = useState<Error>();
    useLayoutEffect(() => {
      request ??= load().then((module) => loadState.setState({ Loaded: module.default }));
      request.catch((cause: unknown) => {
        request = undefined;
        setError(new Error(LOAD_ERROR_MESSAGE, { cause }));
      });
    }, []);
    if (error) throw error;
    return Loaded && <Loaded {...props} />;
  };
}
