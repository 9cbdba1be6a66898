# cmake -DFOLDER=web/viewer -DBUNDLE=viewer.html -P bundle_viewer.cmake
#
# Puts the style sheet and the modules inside index.html, and their hashes into its content security
# policy. A page that is one file has nowhere to import from, so each module becomes a function that
# returns its exports. That asks three things of the modules: file names are unique, imports have
# the form `import { a, b } from "./name.js";`, and they form no cycle.

function(wrap_module path result)
  file(READ ${path} code)
  get_filename_component(name ${path} NAME_WE)
  string(REGEX MATCHALL "\nexport (async function|function|class|const) [A-Za-z0-9_]+" exports "${code}")
  list(TRANSFORM exports REPLACE ".* " "")
  list(JOIN exports ", " exports)
  string(REGEX REPLACE "\nimport ({[^}]*}) from \"[a-z./]*/([a-z_]+)\\.js\";" "\nconst \\1 = use(\"\\2\");"
         code "${code}")
  string(REPLACE "\nexport " "\n" code "${code}")
  set(${result} "modules.${name} = () => {\n${code}return { ${exports} };\n};\n" PARENT_SCOPE)
endfunction()

# A policy wants the hash in base64. Three hex digits make two of those.
function(policy_hash text result)
  string(SHA256 hex "${text}")
  set(digits "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
  set(base64 "")
  foreach(at RANGE 0 63 3)
    string(SUBSTRING "${hex}00" ${at} 3 group)
    foreach(digit "0x${group} >> 6" "0x${group} & 63")
      math(EXPR digit "${digit}")
      string(SUBSTRING "${digits}" ${digit} 1 digit)
      string(APPEND base64 "${digit}")
    endforeach()
  endforeach()
  string(SUBSTRING "${base64}" 0 43 base64)
  set(${result} "'sha256-${base64}='" PARENT_SCOPE)
endfunction()

set(script "const modules = {}, loaded = {};\nconst use = (name) => (loaded[name] ??= modules[name]());\n")
file(GLOB_RECURSE paths ${FOLDER}/*.js)
foreach(path ${paths})
  wrap_module(${path} module)
  string(APPEND script "${module}")
endforeach()
string(APPEND script "use(\"main\");\n")
file(READ ${FOLDER}/viewer.css style)
policy_hash("${script}" script_hash)
policy_hash("${style}" style_hash)

file(READ ${FOLDER}/index.html page)
string(REPLACE "SCRIPT_HASH" "${script_hash}" page "${page}")
string(REPLACE "STYLE_HASH" "${style_hash}" page "${page}")
string(REPLACE "<link rel=\"stylesheet\" href=\"viewer.css\" />" "<style>${style}</style>" page "${page}")
string(REPLACE " src=\"main.js\">" ">${script}" page "${page}")
string(REGEX REPLACE " *</body>\n</html>\n$" "" page "${page}")
file(WRITE ${BUNDLE} "${page}")
