import type { ComponentType, ReactNode } from 'react';
import { ErrorBoundary } from '../ui/error-boundary';
import { useExtensions } from './feature';
import type { SlotName, SlotProps } from './slots';

/** Renders the component that each feature contributes to the slot `name`. An error in one does not affect the others. */
export function Slot<Name extends SlotName>({ name, ...props }: { name: Name } & SlotProps[Name]): ReactNode {
  return useExtensions().features.map(({ id, slots }) => {
    // TypeScript can't relate the rest of a generic intersection to `SlotProps[Name]`.
    const Component = slots?.[name] as ComponentType<object> | undefined;
    return (
      Component && (
        <ErrorBoundary key={id} name="Part of this page">
          <Component {...props} />
        </ErrorBoundary>
      )
    );
  });
}
