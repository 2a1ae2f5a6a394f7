// The pages speak English or Simplified Chinese, whichever the browser lists first.

export const chinese = navigator.languages.find((tag) => /^(zh|en)\b/i.test(tag))?.toLowerCase().startsWith("zh") ?? false;

document.documentElement.lang = chinese ? "zh-CN" : "en";

/**
 * Both texts stand together, so that neither can be forgotten.
 * @param {string} english @param {string} simplifiedChinese
 */
export function t(english, simplifiedChinese) {
  return chinese ? simplifiedChinese : english;
}
