import { useState } from 'react';

const PAGE_SIZE = 100;

/** Returns the first rows of `allRows`, and a button that shows `PAGE_SIZE` more. */
export function useShowMore<T>(allRows: readonly T[]) {
  const [visibleCount, setVisibleCount] = useState(PAGE_SIZE);
  const showMoreButton = allRows.length > visibleCount && (
    <button type="button" className="button results-more" onClick={() => setVisibleCount(visibleCount + PAGE_SIZE)}>
      Show more ({allRows.length - visibleCount} older)
    </button>
  );
  return { rows: allRows.slice(0, visibleCount), showMoreButton };
}
