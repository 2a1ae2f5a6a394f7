/** @returns {Promise<import("./route.js").View>} */
export async function reportView() {
  return { title: "", content: [] };
}
