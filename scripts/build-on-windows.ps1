# Builds build\bin\burnish.exe. Run it in an x64 developer shell of Visual Studio 2022, with Python,
# vcpkg and LLVM's own Windows installer in place. clang-cl compiles against Microsoft's libraries.
$ErrorActionPreference = 'Stop'
$PSNativeCommandUseErrorActionPreference = $true
Set-Location "$PSScriptRoot/.."

$llvm = "$env:ProgramFiles/LLVM" -replace '\\', '/'
$build = "$PWD/build" -replace '\\', '/'
$libraries = 'asio', 'cli11', 'dlpack', 'fmt', 'nlohmann-json', 'protobuf', 'stb', 'xxhash'
$vcpkg = if ($env:VCPKG_INSTALLATION_ROOT) { $env:VCPKG_INSTALLATION_ROOT } else { $env:VCPKG_ROOT }
& "$vcpkg/vcpkg" install --triplet x64-windows-static-md @libraries

# vcpkg has no XGBoost, and the installer has LLVM-C.dll but not all of its headers.
if (-not (Test-Path "$build/xgboost")) {
  git clone --depth 1 --recurse-submodules --branch v2.1.4 https://github.com/dmlc/xgboost "$build/xgboost"
}
cmake -S "$build/xgboost" -B "$build/xgboost/build" -G Ninja -DCMAKE_BUILD_TYPE=Release `
  -DCMAKE_C_COMPILER=cl -DCMAKE_CXX_COMPILER=cl "-DCMAKE_INSTALL_PREFIX=$build/prefix"
cmake --build "$build/xgboost/build" --target install

$version = [regex]::Match((& "$llvm/bin/clang" --version)[0], '\d+\.\d+\.\d+').Value
$archive = "clang+llvm-$version-x86_64-pc-windows-msvc"
if (-not (Test-Path "$build/$archive")) {
  $release = "https://github.com/llvm/llvm-project/releases/download/llvmorg-$version"
  Invoke-WebRequest "$release/$archive.tar.xz" -OutFile "$build/llvm.tar.xz"
  Push-Location $build
  cmake -E tar xf llvm.tar.xz
  Pop-Location
}

cmake -B $build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON -DBUILD_TESTING=OFF `
  "-DCMAKE_C_COMPILER=$llvm/bin/clang-cl.exe" "-DCMAKE_CXX_COMPILER=$llvm/bin/clang-cl.exe" `
  "-DCMAKE_TOOLCHAIN_FILE=$vcpkg/scripts/buildsystems/vcpkg.cmake" `
  -DVCPKG_TARGET_TRIPLET=x64-windows-static-md "-DCMAKE_PREFIX_PATH=$build/prefix" `
  "-DLLVM_CONFIG=$build/$archive/bin/llvm-config.exe"
cmake --build $build
Copy-Item "$build/$archive/bin/LLVM-C.dll", "$build/prefix/bin/xgboost.dll" "$build/bin"
