# Joins web/viewer/ into the one file that src/present/page/ embeds.
set(viewer_bundle ${PROJECT_BINARY_DIR}/viewer.html)
set(viewer_bundler ${PROJECT_SOURCE_DIR}/cmake/bundle_viewer.cmake)
file(GLOB_RECURSE viewer_files CONFIGURE_DEPENDS web/viewer/*)
add_custom_command(
  OUTPUT ${viewer_bundle}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/web/viewer -DBUNDLE=${viewer_bundle}
          -P ${viewer_bundler}
  DEPENDS ${viewer_files} ${viewer_bundler})

file(RELATIVE_PATH viewer_bundle_path ${PROJECT_SOURCE_DIR} ${viewer_bundle})
set_property(SOURCE src/present/page/page_assets.c APPEND PROPERTY OBJECT_DEPENDS ${viewer_bundle})
set_property(SOURCE src/present/page/page_assets.c
             PROPERTY COMPILE_DEFINITIONS VIEWER_BUNDLE="${viewer_bundle_path}")
