// The built-in functions that the hooks use, saved before we or the page can replace them.

export const nativeSetTimeout = setTimeout.bind(window);
export const nativeRequestFrame = requestAnimationFrame.bind(window);
export const now = performance.now.bind(performance);
export const postTask = scheduler.postTask.bind(scheduler);
export const { apply } = Reflect;
