import { createContext, type ReactNode, use } from 'react';

/** Wraps `children` in the React context of one service. */
export type ServiceProvider = (children: ReactNode) => ReactNode;

/**
 * Creates the pair of functions through which components receive a service: the composition root calls `provide`, and
 * components call the hook. `serviceName` appears in the error that the hook throws outside a provider.
 */
export function createServiceContext<Service>(
  serviceName: string,
): [provide: (service: Service) => ServiceProvider, useService: () => Service] {
  const Context = createContext<Service | undefined>(undefined);
  function useService(): Service {
    const service = use(Context);
    if (service === undefined) throw new Error(`No provider of ${serviceName} is above this component`);
    return service;
  }
  return [(service) => (children) => <Context value={service}>{children}</Context>, useService];
}

/** Wraps `children` in all `providers`. The first is outermost. */
export function applyProviders(providers: readonly ServiceProvider[], children: ReactNode): ReactNode {
  return providers.reduceRight((wrapped, provider) => provider(wrapped), children);
}
