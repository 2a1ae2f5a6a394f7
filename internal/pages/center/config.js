/** @returns {Promise<import("./route.js").View>} */
export async function configView() {
  return { title: "", content: [] };
}
