import { useSyncExternalStore } from 'react';
import type { StoreApi } from 'zustand/vanilla';

/** Like `useStore`, for a value that depends on several `stores`. It is compared by identity. */
export function useStoresValue<Value>(
  stores: readonly Pick<StoreApi<unknown>, 'subscribe'>[],
  getValue: () => Value,
): Value {
  return useSyncExternalStore((onChange) => {
    const unsubscribers = stores.map((store) => store.subscribe(onChange));
    return () => {
      for (const unsubscribe of unsubscribers) unsubscribe();
    };
  }, getValue);
}
